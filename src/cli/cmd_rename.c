#include "base/name.h"
#include "cli/cli.h"
#include "lifecycle/messages.h"

static int run(struct cli *cli)
{
    AUTO_FREE char *name = name_tidy(cli_word(cli, 1));
    json_auto_t *result =
        cli_call(cli, "branch.rename", PACK(rename_request, cli_word(cli, 0), name));
    if (result)
        fprintf(stderr, "Renamed %s to %s\n", cli_word(cli, 0), name);
    return !result;
}

const struct cli_command cmd_rename[] = {
    {"rename", "BRANCH NAME", "Rename a branch, and its remote in the checkout", run}, {0}};
