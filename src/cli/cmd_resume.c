#include "cli/cli.h"
#include "cli/output.h"

static const struct cli_option options[] = {
    {"disk", "SIZE", "give it this disk limit first"},
    {0},
};

static int run(struct cli *cli)
{
    json_auto_t *args = json_pack("{so}", "disk", output_text(cli_value(cli, "disk")));
    return cli_call_each(cli, "branch.resume", args, "Resumed");
}

const struct cli_command command_resume = {
    .name = "resume",
    .usage = "BRANCH... [OPTIONS]",
    .summary = "Let paused branches go on",
    .least_words = 1,
    .most_words = ANY_NUMBER,
    .options = options,
    .run = run,
};
