#include "cli/cli.h"
#include "cli/session.h"

static int run(struct cli *cli)
{
    return session_shell(cli, cli_word(cli, 0), cli_flag(cli, "root"));
}

static const struct cli_option options[] = {{"root", NULL, "as root, not as agentuser"}, {0}};

const struct cli_command cmd_shell[] = {
    {"shell", "BRANCH [--root]",
     "Open a shell in this terminal, starting the branch if it is stopped", run, options},
    {0}};
