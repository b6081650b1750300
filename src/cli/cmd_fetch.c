#include "cli/cli.h"

static int run(struct cli *cli)
{
    cli_pair_checkout(cli);
    return cli_print(
        cli, cli_call_branch(cli, "review.fetch"), "fetched",
        COLUMNS({"ref", "REF"}, {"commit"}, {"subject", "LATEST COMMIT"}, {"checkout"}));
}

const struct cli_command cmd_fetch[] = {
    {"fetch", "BRANCH", "Fetch a branch's work into its checkout, uncommitted work as BRANCH/wip",
     run, cli_format_only},
    {0}};
