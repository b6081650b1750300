#include "cli/cli.h"

static int run(struct cli *cli)
{
    return cli_call_each(cli, "branch.start", NULL, "Started");
}

const struct cli_command command_start = {
    .name = "start",
    .usage = "BRANCH...",
    .summary = "Start stopped branches",
    .least_words = 1,
    .most_words = ANY_NUMBER,
    .run = run,
};
