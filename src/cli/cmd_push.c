#include "cli/cli.h"

static int run(struct cli *cli)
{
    return cli_print(
        cli, cli_call_branch(cli, "review.push"), "pushed",
        COLUMNS({"path", "REPOSITORY"}, {"ref", "AS"}, {"outcome", "OUTCOME"}, {"merged"}));
}

const struct cli_command cmd_push[] = {
    {"push", "BRANCH", "Send the checkout's newer commits into a branch, and merge them there", run,
     cli_format_only},
    {0}};
