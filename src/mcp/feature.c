/* The server's part in MCP: it runs the calls that `coppice mcp` passes on, and follows tasks. */
#include "agent/watch.h"
#include "base/text.h"
#include "branch/power.h"
#include "mcp/instance.h"
#include "mcp/tool_call.h"

extern const struct feature mcp_feature;

struct mcp_tasks *mcp_tasks_of(const struct core *core)
{
    return feature_state(core, &mcp_feature);
}

static const struct tool *find_tool(const char *name)
{
    static const struct tool *const tables[] = {instance_tools, task_tools, result_tools};
    for (size_t i = 0; i < COUNT(tables); i++)
        for (const struct tool *tool = tables[i]; tool->name; tool++)
            if (text_equal(tool->name, name))
                return tool;
    return NULL;
}

static void call_tool(struct request *request)
{
    struct tool_call call = {request->core, call_request_read(request->args),
                             .began = uv_now(request->core->loop), .output = json_object()};
    const struct tool *tool = call.request.session ? find_tool(call.request.tool) : NULL;
    call.args = tool_arguments_read(call.request.arguments);
    if (!tool)
        error_set(&request->error, "The user can restart it with `coppice server stop`.",
                  "the running server does not know that tool");
    if (!tool || !mcp_policy_load(&call.policy, request->core->paths, &request->error)) {
        tool_free(&call);
        return;
    }
    struct job *job = job_new(request->core->jobs, NULL, NULL, NULL);
    tool->run(job, call);
    job_result(job, "output", json_incref(call.output));
    request_follow(request, job);
}

/* For the user: a pane in a finished agent's conversation, or else on the task's output. */
static struct pane *open_pane(struct request *request, struct branch *branch, struct mcp_task *task)
{
    struct panes *panes = panes_of(request->core);
    const struct agent *agent = mcp_task_agent(request->core, task);
    /* A user's file with a `resume` of its own may not say how to resume by id. */
    AUTO_AGENT struct agent *built_in = agent && !agent->commands[AGENT_RESUME_ID].count
                                            ? agent_load(NULL, agent->name, NULL)
                                            : NULL;
    AUTO_STRV struct strv resume = {0};
    bool joins = agent && task->session_id && !mcp_task_is_running(branch, task) &&
                 agent_command(built_in ? built_in : agent, AGENT_RESUME_ID, task->session_id, NULL,
                               &resume, NULL);
    struct pane *pane = panes_find(panes, task->pane, NULL);
    if (pane && !pane->exited && !pane->interrupted && text_equal(pane->branch_id, branch->id))
        return pane;
    AUTO_STRV struct strv argv = {0};
    if (joins && agent->prepare) /* it has not yet been run at a terminal */
        STRV_ADD(&argv, "sh", "-c", "sh -c \"$0\" 2>/dev/null; exec \"$@\"", agent->prepare);
    if (joins)
        strv_extend(&argv, strv_list(&resume));
    else
        mcp_task_command(task, LIST("follow"), &argv);
    pane = pane_create(panes,
                       &(struct pane){.branch_id = branch->id,
                                      .argv = argv,
                                      .cwd = task->cwd,
                                      .cols = 80,
                                      .rows = 24,
                                      .closes = true},
                       &request->error);
    if (pane && joins) {
        task->pane = pane->id;
        instance_save(branch, NULL);
    }
    return pane;
}

static void join(struct request *request)
{
    PARSED(join_request, args, request->args);
    const struct core *core = request->core;
    const char *id = text_or(args.task, "");
    for (size_t i = 0; i < core->branch_count; i++) {
        struct mcp_task *task = mcp_task_find(core->branches[i], id);
        const struct pane *pane = task ? open_pane(request, core->branches[i], task) : NULL;
        if (pane) {
            power_when_usable(core->branches[i], true);
            request_reply(request, json_pack("{so}", "pane", pane_describe(pane)));
        }
        if (task)
            return;
    }
    error_set(&request->error, "`coppice mcp tasks` lists them.", "there is no task \"%s\"", id);
}

static void on_branch_changed(struct branch *branch)
{
    instance_refresh(branch);
    if (!branch->core->stopping)
        mcp_tasks_reattach(branch);
}

static void tick(struct core *core)
{
    for (size_t i = 0; i < core->branch_count; i++)
        on_branch_changed(core->branches[i]);
}

static void close_mcp(struct core *core)
{
    free(mcp_tasks_of(core)->sleepers);
}

/* It is the user's now: the agent that made it cannot adopt or destroy it again. */
static void on_restoring(struct branch *branch, const char *name UNUSED)
{
    setting_clear(branch, &instance_setting);
}

const struct feature mcp_feature = {
    REQUESTS({"mcp.call", call_tool, REQUEST_FOR_CLIENT}, {"mcp.join", join}),
    CONFIG_KEYS({"mcp"}),
    SETTINGS(&instance_setting),
    .state_size = sizeof(struct mcp_tasks),
    .tick = tick,
    .close = close_mcp,
    .branch_restoring = on_restoring,
    .branch_changed = on_branch_changed,
    .describe_branch = instance_describe,
};
