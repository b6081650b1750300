#include "cli/cli.h"

static int run(struct cli *cli)
{
    return cli_call_each(cli, "branch.start", NULL, "Started");
}

const struct cli_command cmd_start[] = {{"start", "BRANCH...", "Start stopped branches", run}, {0}};
