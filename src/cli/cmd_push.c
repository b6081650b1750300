#include "cli/cli.h"
#include "cli/output.h"

static int run(struct cli *cli)
{
    static const struct column columns[] = {
        {"path", "REPOSITORY"}, {"ref", "AS"}, {"outcome", "OUTCOME"}, {"merged"}, {0}};
    json_auto_t *result = cli_call_branch(cli, "review.push");
    if (result)
        output_records(cli->format, json_object_get(result, "pushed"), columns);
    return !result;
}

const struct cli_command command_push = {
    .name = "push",
    .usage = "BRANCH",
    .summary = "Send the checkout's newer commits into a branch, and merge them there",
    .least_words = 1,
    .most_words = 1,
    .options = cli_format_only,
    .run = run,
};
