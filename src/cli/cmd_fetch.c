#include "cli/cli.h"
#include "cli/output.h"

static int run(struct cli *cli)
{
    static const struct column columns[] = {
        {"ref", "REF"}, {"commit"}, {"subject", "LATEST COMMIT"}, {"checkout"}, {0}};
    return cli_print(cli, cli_call_branch(cli, "review.fetch"), "fetched", columns);
}

const struct cli_command cmd_fetch[] = {
    {"fetch", "BRANCH", "Fetch a branch's work into its checkout, uncommitted work as BRANCH/wip",
     run, cli_format_only},
    {0}};
