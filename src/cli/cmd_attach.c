#include "cli/cli.h"
#include "cli/output.h"
#include "ui/app.h"

static int run(struct cli *cli)
{
    if (!cli_is_interactive())
        return !error_set(&cli->error, "Scripts can use `coppice pane`.",
                          "attach needs a terminal");
    for (size_t i = 0; i < cli->words.count; i++) {
        json_auto_t *ready = cli_call(
            cli, "branch.wait",
            json_pack("{so sb}", "branch", output_text(cli->words.items[i]), "start", true));
        if (!ready)
            return 1;
    }
    return app_main(&cli->paths, &(struct app_attach){.branches = strv_list(&cli->words)},
                    &cli->error);
}

const struct cli_command command_attach = {
    .name = "attach",
    .usage = "[BRANCH...]",
    .summary = "Open the multiplexer, with a pane in each named branch",
    .most_words = ANY_NUMBER,
    .run = run,
};
