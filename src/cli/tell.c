#include "cli/commands.h"

bool tell_agent(struct cli *cli, const char *branch, const char *text)
{
    json_auto_t *recipients = cli_call(cli, "agent.recipients", PACK(branch_request, branch));
    const json_t *running = json_object_get(recipients, "running");
    if (!recipients)
        return false;
    if (!json_array_size(running))
        return error_set(&cli->error,
                         "`coppice agent start` or `coppice agent resume` gives it one.",
                         "no agent is running in %s", branch);
    PARSED(pane_listing, pane, json_array_get(running, 0));
    json_auto_t *told = cli_call(cli, "agent.tell", PACK(tell_request, pane.info.id, text, true));
    return told;
}
