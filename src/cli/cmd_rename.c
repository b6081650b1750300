#include "cli/cli.h"
#include "lifecycle/messages.h"

static int run(struct cli *cli)
{
    json_auto_t *result =
        cli_call(cli, "branch.rename", PACK(rename_request, cli_word(cli, 0), cli_word(cli, 1)));
    if (result)
        fprintf(stderr, "Renamed %s to %s\n", cli_word(cli, 0), cli_word(cli, 1));
    return !result;
}

const struct cli_command cmd_rename[] = {
    {"rename", "BRANCH NAME", "Rename a branch, and its remote in the checkout", run}, {0}};
