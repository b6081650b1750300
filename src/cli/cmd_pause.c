#include "cli/cli.h"

static int run(struct cli *cli)
{
    return cli_call_each(cli, "branch.pause", NULL, "Paused");
}

const struct cli_command cmd_pause[] = {
    {"pause", "BRANCH...", "Freeze branches where they are; they keep their memory", run}, {0}};
