#include "base/record.h"
#include "cli/commands.h"

#include <stdio.h>
#include <unistd.h>

static int run_serve(struct cli *cli)
{
    if (isatty(STDIN_FILENO))
        fputs("This serves MCP to an agent that starts it; `coppice mcp config` shows how.\n"
              "Ctrl+D ends it.\n",
              stderr);
    return mcp_stdio_serve(cli);
}

static int run_config(struct cli *cli)
{
    json_auto_t *config = json_pack("{s{s{so s[s]}}}", "mcpServers", "coppice", "command",
                                    codec_text(cli->paths.self), "args", "mcp");
    json_dumpf(config, stdout, JSON_INDENT(2));
    putchar('\n');
    return 0;
}

static int run_tasks(struct cli *cli)
{
    LISTED(all, cli, "branch.list", NULL);
    json_auto_t *rows = json_array();
    EACH (branch, all.branches, all.branch_count) {
        for (size_t i = 0; branch->mcp && i < branch->mcp->task_count; i++) {
            json_t *row = listed_task_write_all(&branch->mcp->tasks[i]);
            json_object_set_new(row, "branch", json_string(branch->info.name));
            json_array_append_new(rows, row);
        }
    }
    return !all.json ||
           cli_print(cli, json_incref(rows), NULL,
                     COLUMNS({"id", "TASK"}, {"branch", "BRANCH"}, {"agent", "AGENT"},
                             {"state", "STATE"}, {"exit_code", "EXIT"}, {"title", "WHAT"}));
}

static int run_join(struct cli *cli)
{
    LISTED(result, cli, "mcp.join", PACK(join_request, cli_word(cli, 0)));
    if (result.json && cli_is_interactive())
        return cli_become_dashboard(cli, result.pane.info.id, NULL);
    return !result.json || printf("%d\n", result.pane.info.id) < 0;
}

const struct cli_command cmd_mcp[] = {
    {"mcp config", "", "Print the entry for an agent's MCP settings", run_config},
    {"mcp tasks", "[OPTIONS]", "List the tasks that agents have started over MCP", run_tasks,
     cli_format_only},
    {"mcp join", "TASK",
     "Enter a delegated agent's conversation in a pane, or watch a task that is running", run_join},
    {"mcp", "", "Serve the Model Context Protocol on stdio, for an agent to delegate to branches",
     run_serve},
    {0}};
