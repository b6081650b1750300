/* Operations on the agent of a "pane", or on the one that speaks for a "branch". */
#include "server/operations.h"

#include "base/record.h"
#include "base/text.h"
#include "server/agent_start.h"
#include "server/agents.h"

/* For a branch without a running agent, a pane that has lost one, or else its first. */
static struct pane *request_agent(struct request *request)
{
    struct panes *panes = request->server->panes;
    if (!json_object_get(request->args, "branch"))
        return panes_find(panes, (int)record_int(request->args, "pane"), &request->error);
    const struct branch *branch = request_branch(request);
    if (!branch)
        return NULL;
    struct pane *speaker = agents_of_branch(request->server, branch), *first = NULL, *lost = NULL;
    for (size_t i = panes->count; i-- > 0;) {
        if (text_equal(panes->items[i]->branch_id, branch->id)) {
            first = panes->items[i];
            lost = first->resumable ? first : lost;
        }
    }
    if (!first)
        error_set(&request->error, "Only agents in panes are followed; `coppice attach` opens one.",
                  "%s has no pane", branch->name);
    return lost && (!speaker || record_bool(request->args, "lost")) ? lost
           : speaker                                                ? speaker
                                                                    : first;
}

static void op_explain(struct request *request)
{
    const struct pane *pane = request_agent(request);
    if (pane)
        request_reply(request, agents_explain(request->server, pane));
}

static void op_seen(struct request *request)
{
    struct pane *pane = request_agent(request);
    if (pane) {
        agents_seen(request->server, pane);
        request_reply(request, NULL);
    }
}

/* Of the dashboards that would put an "event" on the desktop, only the first may. */
static void op_claim(struct request *request)
{
    struct pane *pane = request_agent(request);
    if (!pane)
        return;
    bool first = pane->announced < record_int(request->args, "event");
    pane->announced = (int)MAX(pane->announced, record_int(request->args, "event"));
    request_reply(request, json_pack("{sb}", "first", first));
}

static void op_resume(struct request *request)
{
    struct pane *pane = request_agent(request);
    if (!pane || !agents_resume(request->server, pane, &request->error))
        return;
    if (pane_branch(pane))
        operation_when_usable(pane_branch(pane), true);
    request_reply(request, json_pack("{so}", "pane", pane_describe(pane)));
}

const struct operation agent_operations[] = {
    {"agent.plan", agent_op_plan},       {"agent.start", agent_op_start},
    {"agent.explain", op_explain},       {"agent.seen", op_seen},
    {"agent.claim", op_claim},           {"agent.resume", op_resume},
    {"agent.service", agent_op_service}, {0},
};
