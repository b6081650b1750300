#include "cli/cli.h"

static const struct cli_option options[] = {{"force", NULL, "without waiting for a shutdown", 'f'},
                                            {0}};

static int run(struct cli *cli)
{
    json_auto_t *args = json_pack("{sb}", "force", cli_flag(cli, "force"));
    return cli_call_each(cli, "branch.restart", args, "Restarted");
}

const struct cli_command command_restart = {
    .name = "restart",
    .usage = "BRANCH... [--force]",
    .summary = "Shut branches down and start them again",
    .least_words = 1,
    .most_words = ANY_NUMBER,
    .options = options,
    .run = run,
};
