/* The server's part in MCP: it runs the calls that `coppice mcp` passes on, and minds instances. */
#include "server/mcp/tools.h"

#include "base/record.h"
#include "base/text.h"
#include "mcp/delegate.h"
#include "mcp/instance.h"
#include "server/agents.h"

struct minder {
    struct server *server;
    struct errands *errands;
};

static void tend(void *state, struct branch *branch)
{
    const struct minder *minder = state;
    instance_refresh(branch);
    if (!minder->server->stopping)
        errands_tend(minder->errands, branch);
}

static void tend_all(void *state)
{
    const struct core *core = &((struct minder *)state)->server->core;
    for (size_t i = 0; i < core->branch_count; i++)
        tend(state, core->branches[i]);
}

static void *open_minder(struct server *server)
{
    struct minder *minder = mem_alloc(sizeof *minder);
    *minder = (struct minder){server, errands_new(&server->core)};
    tend_all(minder);
    return minder;
}

static void close_minder(void *state)
{
    AUTO_FREE struct minder *minder = state;
    errands_free(minder->errands);
}

const struct feature mcp_feature = {open_minder, close_minder, tend_all, tend};

static const struct tool *find_tool(const char *name)
{
    static const struct tool *const tables[] = {instance_tools, errand_tools, result_tools};
    for (size_t i = 0; i < COUNT(tables); i++)
        for (const struct tool *tool = tables[i]; tool->name; tool++)
            if (text_equal(tool->name, name))
                return tool;
    return NULL;
}

/* The caller has checked the arguments. The result's "output" is the tool's. */
void mcp_op_call(struct request *request)
{
    const struct minder *minder = feature_state(request->server, &mcp_feature);
    const struct tool *tool = find_tool(record_text(request->args, "tool"));
    struct use use = {request->server,
                      minder->errands,
                      json_incref(request->args),
                      json_object_get(request->args, "arguments"),
                      record_text(request->args, "session"),
                      .began = uv_now(&request->server->loop),
                      .output = json_object()};
    if (!tool || !use.session)
        error_set(&request->error, "The user can restart it with `coppice server stop`.",
                  "the running server does not know that tool");
    if (!tool || !use.session ||
        !mcp_policy_load(&use.policy, &request->server->paths, &request->error)) {
        use_free(&use);
        return;
    }
    struct job *job = job_new(request->server->core.jobs, NULL, NULL, NULL);
    *(struct use *)job_call(job, &tool->routine) = use;
    job_result(job, "output", json_incref(use.output));
    request->cancels_job = true;
    request_follow(request, job);
}

/* For the user: a pane in a finished agent's conversation, or else on the errand's output. */
static struct pane *open_pane(struct request *request, struct branch *branch, json_t *errand)
{
    struct panes *panes = request->server->panes;
    const struct delegate *delegate = delegate_find(record_text(errand, "agent"));
    bool joins =
        delegate && record_text(errand, "session_id") && !errand_is_running(branch, errand);
    struct pane *pane = panes_find(panes, (int)record_int(errand, "pane"), NULL);
    if (pane && !pane->exited && !pane->interrupted && text_equal(pane->branch_id, branch->id))
        return pane;
    AUTO_STRV struct strv argv = {0};
    const struct agent *agent =
        joins ? roster_named(agents_roster(request->server), delegate->name) : NULL;
    if (agent && agent->prepare) /* it has not yet been run at a terminal */
        STRV_ADD(&argv, "sh", "-c", "sh -c \"$0\" 2>/dev/null; exec \"$@\"", agent->prepare);
    if (joins)
        STRV_ADD(&argv, delegate->name, delegate->resume, record_text(errand, "session_id"));
    else
        errand_command(errand, LIST("follow"), &argv);
    pane = pane_create(panes,
                       &(struct pane){.branch_id = branch->id,
                                      .argv = argv,
                                      .cwd = (char *)record_text(errand, "cwd"),
                                      .cols = 80,
                                      .rows = 24,
                                      .closes = true},
                       &request->error);
    if (pane && joins) {
        json_object_set_new(errand, "pane", json_integer(pane->id));
        instance_save(branch, NULL);
    }
    return pane;
}

void mcp_op_join(struct request *request)
{
    const struct core *core = &request->server->core;
    const char *id = record_text_or(request->args, "task", "");
    for (size_t i = 0; i < core->branch_count; i++) {
        json_t *errand = errand_find(core->branches[i], id);
        const struct pane *pane = errand ? open_pane(request, core->branches[i], errand) : NULL;
        if (pane) {
            operation_when_usable(core->branches[i], true);
            request_reply(request, json_pack("{so}", "pane", pane_describe(pane)));
        }
        if (errand)
            return;
    }
    error_set(&request->error, "`coppice mcp tasks` lists them.", "there is no task \"%s\"", id);
}
