#include "cli/cli.h"
#include "cli/output.h"

static int run(struct cli *cli)
{
    static const struct column columns[] = {
        {"ref", "REF"}, {"commit"}, {"subject", "LATEST COMMIT"}, {"checkout"}, {0}};
    json_auto_t *result = cli_call_branch(cli, "review.fetch");
    if (result)
        output_records(cli->format, json_object_get(result, "fetched"), columns);
    return !result;
}

const struct cli_command command_fetch = {
    .name = "fetch",
    .usage = "BRANCH",
    .summary = "Fetch a branch's work into its checkout, uncommitted work as BRANCH/wip",
    .least_words = 1,
    .most_words = 1,
    .options = cli_format_only,
    .run = run,
};
