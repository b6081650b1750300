#include "cli/cli.h"
#include "cli/output.h"

static int run(struct cli *cli)
{
    static const struct column columns[] = {
        {"path", "REPOSITORY"}, {"ref", "AS"}, {"outcome", "OUTCOME"}, {"merged"}, {0}};
    return cli_print(cli, cli_call_branch(cli, "review.push"), "pushed", columns);
}

const struct cli_command cmd_push[] = {
    {"push", "BRANCH", "Send the checkout's newer commits into a branch, and merge them there", run,
     cli_format_only},
    {0}};
