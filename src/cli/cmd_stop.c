#include "cli/everything.h"

static int run(struct cli *cli)
{
    int usage = everything_check_usage(cli);
    if (usage)
        return usage;
    if (cli_flag(cli, "all"))
        return everything_run(cli, false);
    return cli_call_each(cli, "branch.stop", PACK(branch_request, .force = cli_flag(cli, "force")),
                         "Stopped");
}

static const struct cli_option options[] = {
    {"force", NULL, "kill it without a shutdown", 'f'},
    {"all", NULL, "every branch; `start --all` brings them back"},
    {"dry-run", NULL, "with --all: only list what would stop"},
    {0}};

const struct cli_command cmd_stop[] = {
    {"stop", "[BRANCH...] [OPTIONS]", "Shut branches down, keeping their files", run, options},
    {0}};
