/* Operations that hand work to agents. */
#include "base/record.h"
#include "base/text.h"
#include "server/agents.h"
#include "server/mcp/tools.h"
#include "server/task/task.h"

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

/* A shell would run the text, also what a headless agent leaves unread, and Enter answers a
 * question. */
static bool takes_messages(const struct server *server, const struct pane *pane,
                           struct error *error)
{
    json_auto_t *look = agents_explain(server, pane);
    if (!pane->agent.running || pane->unexamined || !record_text(look, "sign"))
        return error_set(error, "Nothing was sent.", "no agent is running in pane %d", pane->id);
    if (text_equal(record_text(look, "rule"), "headless"))
        return error_set(error, "Nothing was sent. Resume it once it has ended.",
                         "%s in pane %d takes no input", pane->agent.name, pane->id);
    if (text_equal(record_text(look, "sign"), agent_state_name(AGENT_NEEDS_YOU)))
        return error_set(error, "Nothing was sent. Answer it first.",
                         "%s in pane %d is asking a question", pane->agent.name, pane->id);
    return pane_takes_input(pane, error);
}

/* Pastes "text" into "pane", and with "submit" presses Enter, but only for an agent. */
static void op_tell(struct request *request)
{
    const json_t *args = request->args;
    const struct pane *pane =
        panes_find(request->server->panes, (int)record_int(args, "pane"), &request->error);
    if (!pane || !takes_messages(request->server, pane, &request->error))
        return;
    const char *text = record_text_or(args, "text", "");
    pane_client_input(pane->client, &(struct input_event){INPUT_PASTE, .paste = text,
                                                          .paste_length = strlen(text)});
    struct input_event enter = {INPUT_KEY};
    if (record_bool(args, "submit") && key_parse("Enter", &enter.key))
        pane_client_input(pane->client, &enter);
    request_reply(request, NULL);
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
