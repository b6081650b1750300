#include "cli/cli.h"

static int run(struct cli *cli)
{
    return cli_call_each(cli, "branch.pause", NULL, "Paused");
}

const struct cli_command command_pause = {
    .name = "pause",
    .usage = "BRANCH...",
    .summary = "Freeze branches where they are; they keep their memory",
    .least_words = 1,
    .most_words = ANY_NUMBER,
    .run = run,
};
