#include "cli/cli.h"

static const struct cli_option options[] = {{"force", NULL, "without waiting for a shutdown", 'f'},
                                            {0}};

static int run(struct cli *cli)
{
    return cli_call_each(cli, "branch.restart",
                         PACK(branch_request, .force = cli_flag(cli, "force")), "Restarted");
}

const struct cli_command cmd_restart[] = {
    {"restart", "BRANCH... [--force]", "Shut branches down and start them again", run, options},
    {0}};
