/* Operations that hand work to agents. */
#include "base/record.h"
#include "base/text.h"
#include "server/agents.h"
#include "server/mcp/tools.h"
#include "server/task/task.h"
#include "server/tell.h"

/* The agent that the pane last had, if that has ended or was lost; else NULL. */
static const char *former_agent(const struct server *server, const struct pane *pane)
{
    const struct roster *roster = agents_roster(server); /* which can change `resumable` */
    if (pane->agent.running || pane->resumable || !pane->agent_line)
        return pane->agent.running ? NULL : pane->resumable;
    AUTO_BUF struct buf line = {0};
    const struct agent *agent = roster_recognize(roster, pane->agent_line, &line);
    return agent ? agent->name : NULL;
}

/* The panes of "branch" with an agent, as "running", and as "former" those that had one. */
static void op_recipients(struct request *request)
{
    const struct branch *branch = request_branch(request);
    if (!branch)
        return;
    const struct panes *panes = request->server->panes;
    json_t *running = json_array(), *former = json_array();
    for (size_t i = 0; i < panes->count; i++) {
        const struct pane *pane = panes->items[i];
        const char *name = former_agent(request->server, pane);
        if (!text_equal(pane->branch_id, branch->id) || !(pane->agent.running || name))
            continue;
        json_t *entry = pane_describe(pane);
        if (!pane->agent.running)
            json_object_set_new(entry, "agent", json_string(name));
        json_array_append_new(pane->agent.running ? running : former, entry);
    }
    request_reply(request, json_pack("{so so}", "running", running, "former", former));
}

static void op_tell(struct request *request)
{
    const struct pane *pane =
        panes_find(request->server->panes, (int)record_int(request->args, "pane"), &request->error);
    request->cancels_job = true;
    if (pane)
        request_follow(request, tell_job(request->server, pane, request->args, &request->error));
}

/* Like "agent.resume", also for an agent that ended by itself. */
static void op_recall(struct request *request)
{
    struct pane *pane =
        panes_find(request->server->panes, (int)record_int(request->args, "pane"), &request->error);
    if (pane && !pane->resumable)
        mem_replace(&pane->resumable, former_agent(request->server, pane));
    if (pane)
        operation_find("agent.resume")(request);
}

const struct operation task_operations[] = {
    {"agent.recipients", op_recipients}, {"agent.tell", op_tell},
    {"agent.recall", op_recall},         {"task.create", task_op_create},
    {"task.list", task_op_list},         {"task.wait", task_op_wait},
    {"task.test", task_op_test},         {"mcp.call", mcp_op_call},
    {"mcp.join", mcp_op_join},           {0},
};
