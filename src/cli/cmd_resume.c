#include "cli/cli.h"
#include "lifecycle/messages.h"

static const struct cli_option options[] = {{"disk", "SIZE", "give it this disk limit first"}, {0}};

static int run(struct cli *cli)
{
    return cli_call_each(cli, "branch.resume", PACK(resume_request, .disk = cli_value(cli, "disk")),
                         "Resumed");
}

const struct cli_command cmd_resume[] = {
    {"resume", "BRANCH... [OPTIONS]", "Let paused branches go on", run, options}, {0}};
