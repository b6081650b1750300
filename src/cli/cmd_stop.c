#include "cli/cli.h"

static int run(struct cli *cli)
{
    json_auto_t *args = json_pack("{sb}", "force", cli_flag(cli, "force"));
    return cli_call_each(cli, "branch.stop", args, "Stopped");
}

const struct cli_command command_stop = {
    .name = "stop",
    .usage = "BRANCH... [--force]",
    .summary = "Shut branches down, keeping their files",
    .least_words = 1,
    .most_words = ANY_NUMBER,
    .options = (const struct cli_option[]){{"force", NULL, "kill it without a shutdown", 'f'}, {0}},
    .run = run,
};
