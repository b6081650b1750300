#include "cli/cli.h"
#include "cli/output.h"

static int run(struct cli *cli)
{
    json_auto_t *result = cli_call(cli, "branch.rename",
                                   json_pack("{so so}", "branch", output_text(cli->words.items[0]),
                                             "name", output_text(cli->words.items[1])));
    if (result)
        fprintf(stderr, "Renamed %s to %s\n", cli->words.items[0], cli->words.items[1]);
    return !result;
}

const struct cli_command command_rename = {
    .name = "rename",
    .usage = "BRANCH NAME",
    .summary = "Rename a branch, and its remote in the checkout",
    .least_words = 2,
    .most_words = 2,
    .run = run,
};
