#include "base/record.h"
#include "cli/cli.h"
#include "cli/mcp_stdio.h"
#include "cli/output.h"
#include "ui/app.h"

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

const struct cli_command command_mcp = {
    .name = "mcp",
    .usage = "",
    .summary = "Serve the Model Context Protocol on stdio, for an agent to delegate to branches",
    .run = run_serve,
};

static int run_config(struct cli *cli)
{
    json_auto_t *config = json_pack("{s{s{so s[s]}}}", "mcpServers", "coppice", "command",
                                    output_text(cli->paths.self), "args", "mcp");
    json_dumpf(config, stdout, JSON_INDENT(2));
    putchar('\n');
    return 0;
}

const struct cli_command command_mcp_config = {
    .name = "mcp config",
    .usage = "",
    .summary = "Print the entry for an agent's MCP settings",
    .run = run_config,
};

static int run_tasks(struct cli *cli)
{
    static const struct column columns[] = {{"id", "TASK"},
                                            {"branch", "BRANCH"},
                                            {"agent", "AGENT"},
                                            {"state", "STATE"},
                                            {"exit_code", "EXIT"},
                                            {"title", "WHAT"},
                                            {0}};
    json_auto_t *result = cli_call(cli, "branch.list", NULL);
    json_auto_t *all = json_array();
    size_t i, k;
    json_t *branch, *task;
    json_array_foreach (json_object_get(result, "branches"), i, branch) {
        json_array_foreach (json_object_get(json_object_get(branch, "mcp"), "tasks"), k, task) {
            json_object_set(task, "branch", json_object_get(branch, "name"));
            json_array_append(all, task);
        }
    }
    if (result)
        output_records(cli->format, all, columns);
    return !result;
}

const struct cli_command command_mcp_tasks = {
    .name = "mcp tasks",
    .usage = "[OPTIONS]",
    .summary = "List the tasks that agents have started over MCP",
    .options = cli_format_only,
    .run = run_tasks,
};

static int run_join(struct cli *cli)
{
    json_auto_t *result =
        cli_call(cli, "mcp.join", json_pack("{so}", "task", output_text(cli->words.items[0])));
    const json_t *pane = json_object_get(result, "pane");
    if (pane && cli_is_interactive())
        return app_main(&cli->paths, &(struct app_attach){(int)record_int(pane, "id")},
                        &cli->error);
    if (pane)
        printf("%d\n", (int)record_int(pane, "id"));
    return !pane;
}

const struct cli_command command_mcp_join = {
    .name = "mcp join",
    .usage = "TASK",
    .summary = "Enter a delegated agent's conversation in a pane, or watch a task that is running",
    .least_words = 1,
    .most_words = 1,
    .run = run_join,
};
