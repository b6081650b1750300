#include "cli/everything.h"

static int run(struct cli *cli)
{
    int usage = everything_check_usage(cli);
    if (usage)
        return usage;
    return cli_flag(cli, "all") ? everything_run(cli, true)
                                : cli_call_each(cli, "branch.start", NULL, "Started");
}

static const struct cli_option options[] = {
    {"all", NULL, "bring back what ran before `stop --all` or a reboot, with agents and commands"},
    {"no-continue", NULL, "with --all: do not tell agents to continue a turn that was cut off"},
    {"dry-run", NULL, "with --all: only list what would come back"},
    {0}};

const struct cli_command cmd_start[] = {
    {"start", "[BRANCH...] [OPTIONS]", "Start stopped branches", run, options}, {0}};
