#include "base/record.h"
#include "cli/cli.h"

#include <stdio.h>

static int run(struct cli *cli)
{
    json_auto_t *result = cli_call_branch(cli, "branch.console");
    if (result)
        fputs(record_text_or(result, "text", ""), stdout);
    return !result;
}

const struct cli_command cmd_console[] = {
    {"console", "BRANCH", "Print what a virtual machine's kernel has written since it last started",
     run},
    {0}};
