#include "cli/cli.h"
#include "lifecycle/messages.h"

static int run(struct cli *cli)
{
    if (!cli_is_interactive())
        return !error_set(&cli->error, "Scripts can use `coppice pane`.",
                          "attach needs a terminal");
    for (size_t i = 0; i < cli->words.count; i++) {
        json_auto_t *ready =
            cli_call(cli, "branch.wait", PACK(wait_request, cli->words.items[i], true));
        if (!ready)
            return 1;
    }
    return cli_become_dashboard(cli, 0, &cli->words);
}

const struct cli_command cmd_attach[] = {{"attach", "[BRANCH...]",
                                          "Open the multiplexer, with a pane in each named branch",
                                          run, .heading = "Panes"},
                                         {0}};
