#include "cli/cli.h"
#include "cli/session.h"

static int run(struct cli *cli)
{
    return session_shell(cli, cli->words.items[0], cli_flag(cli, "root"));
}

const struct cli_command command_shell = {
    .name = "shell",
    .usage = "BRANCH [--root]",
    .summary = "Open a shell in this terminal, starting the branch if it is stopped",
    .least_words = 1,
    .most_words = 1,
    .options = (const struct cli_option[]){{"root", NULL, "as root, not as agentuser"}, {0}},
    .run = run,
};
