#include "cli/commands.h"
#include "cli/output.h"

#include <stdio.h>

static const struct cli_option options[] = {
    {"verbose", NULL, "show the build's log", 'v'},
    {"yes", NULL, "do not ask", 'y'},
    {0},
};

static int run(struct cli *cli)
{
    for (size_t i = 0; i < cli->words.count; i++) {
        json_auto_t *result =
            cli_call(cli, "template.build",
                     json_pack("{so sb}", "template", output_text(cli->words.items[i]), "log",
                               cli_flag(cli, "verbose")));
        if (!result)
            return 1;
        fprintf(stderr, "Built %s\n", cli->words.items[i]);
    }
    return 0;
}

const struct cli_command command_build = {
    .name = "build",
    .usage = "TEMPLATE... [OPTIONS]",
    .summary = "Build templates; existing branches keep what they have",
    .least_words = 1,
    .most_words = ANY_NUMBER,
    .options = options,
    .run = run,
};
