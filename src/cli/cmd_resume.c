#include "cli/commands.h"

static int run(struct cli *cli)
{
    return cli_call_each(cli, "branch.resume", NULL, "Resumed");
}

const struct cli_command command_resume = {
    .name = "resume",
    .usage = "BRANCH...",
    .summary = "Let paused branches go on",
    .least_words = 1,
    .most_words = ANY_NUMBER,
    .run = run,
};
