#include "cli/cli.h"

static int run(struct cli *cli)
{
    return cli_call_each(cli, "branch.stop", PACK(branch_request, .force = cli_flag(cli, "force")),
                         "Stopped");
}

static const struct cli_option options[] = {{"force", NULL, "kill it without a shutdown", 'f'},
                                            {0}};

const struct cli_command cmd_stop[] = {
    {"stop", "BRANCH... [--force]", "Shut branches down, keeping their files", run, options}, {0}};
