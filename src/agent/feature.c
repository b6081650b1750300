/* Agents in panes: the requests. */
#include "server/feature.h"
#include "agent/start.h"
#include "agent/tell.h"
#include "agent/turn.h"
#include "agent/watch.h"
#include "base/job_sleep.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/power.h"
#include "broker/egress.h"
#include "notify/way.h"
#include "template/details.h"
#include "template/messages.h"

/* For a branch without a running agent, a pane that has lost one, or else its first. */
static struct pane *request_agent(struct request *request)
{
    PARSED(agent_request, args, request->args);
    struct panes *panes = panes_of(request->core);
    if (!args.branch)
        return request_pane(request);
    const struct branch *branch = request_branch(request);
    if (!branch)
        return NULL;
    struct pane *lead = agents_of_branch(branch), *first = NULL, *lost = NULL;
    for (size_t i = panes->count; i-- > 0;) {
        if (text_equal(panes->items[i]->branch_id, branch->id)) {
            first = panes->items[i];
            lost = agent_of(first)->resumable ? first : lost;
        }
    }
    if (!first)
        error_set(&request->error, "Only agents in panes are followed; `coppice attach` opens one.",
                  "%s has no pane", branch->name);
    return lost && (!lead || args.lost) ? lost : lead ? lead : first;
}

static json_t *explain(const struct pane *pane)
{
    struct agent_evidence evidence;
    struct agent_sign sign;
    const struct agent *agent = agents_look(pane, &evidence, &sign);
    const struct branch *branch = pane_branch(pane);
    json_t *explanation = json_pack(
        "{so ss? so}", "pane", pane_describe(pane), "programs", pane->programs, "problems",
        record_pack_list(strv_list(&agents_of(pane->panes->core)->roster.problems)));
    if (!agent)
        return explanation;
    AUTO_FREE char *reason = agent_sign_reason(sign);
    json_object_update_new(
        explanation,
        json_pack("{ss ss ss ss? ss? ss? ss sI so}", "label", agent->label, "sign",
                  agent_state_names[sign.state], "reason", reason, "rule",
                  sign.rule ? sign.rule->name : NULL, "title", evidence.text[SOURCE_TITLE],
                  "notice", evidence.text[SOURCE_NOTICE], "screen", evidence.text[SOURCE_SCREEN],
                  "requests", (json_int_t)(branch ? egress_listing(branch)->requests.value : 0),
                  "rules", agent_explain_rules(agent, &evidence)));
    return explanation;
}

static void show_reasons(struct request *request)
{
    const struct pane *pane = request_agent(request);
    if (pane)
        request_reply(request, explain(pane));
}

static void mark_seen(struct request *request)
{
    struct pane *pane = request_agent(request);
    if (pane) {
        agents_seen(pane);
        request_reply(request, NULL);
    }
}

/* Of the dashboards that would put an "event" on the desktop, only the first may. */
static void claim_event(struct request *request)
{
    struct pane *pane = request_agent(request);
    if (!pane)
        return;
    PARSED(agent_request, args, request->args);
    bool first = agent_of(pane)->announced < args.event;
    agent_of(pane)->announced = MAX(agent_of(pane)->announced, args.event);
    request_reply(request, json_pack("{sb}", "first", first));
}

struct resumption {
    struct core *core;
    int pane;
    int looks;
};

/* A shell that has just started runs programs of its own for a moment, in its own process group. */
static void resume_after_login(struct job *job, struct resumption *resumption)
{
    enum { LOOK_MS = 100, MOST_LOOKS = 50 };
    struct pane *pane = panes_find(panes_of(resumption->core), resumption->pane, job_error(job));
    if (!pane)
        return;
    if (agent_of(pane)->resumable && !pane_has_only_a_shell(pane) &&
        (*pane->programs == '-' || text_ends(text_or(pane->command, ""), "sh")) &&
        resumption->looks++ < MOST_LOOKS) {
        job_sleep(job, LOOK_MS);
        job_repeat(job);
    } else if (agents_resume(pane, job_error(job))) {
        if (pane_branch(pane))
            power_when_usable(pane_branch(pane), true);
        job_result(job, "pane", pane_describe(pane));
    }
}

ROUTINE(resumption_steps, struct resumption, .steps = {{NULL, resume_after_login}});

static void resume(struct request *request)
{
    const struct pane *pane = request_agent(request);
    if (!pane)
        return;
    struct job *job = job_new(request->core->jobs, NULL, NULL, NULL);
    resumption_steps(job, (struct resumption){request->core, pane->id});
    request_follow(request, job);
}

/* The agent that the pane last had, if that has ended or was lost; else NULL. */
static const char *former_agent(const struct pane *pane)
{
    const struct roster *roster =
        agents_roster(pane->panes->core); /* which can change `resumable` */
    const struct pane_agent *own = agent_of(pane);
    if (own->track.running || own->resumable || !own->line)
        return own->track.running ? NULL : own->resumable;
    AUTO_BUF struct buf line = {0};
    const struct agent *agent = roster_recognize(roster, own->line, &line);
    return agent ? agent->name : NULL;
}

/* The panes of "branch" with an agent, as "running", and as "former" those that had one. */
static void list_recipients(struct request *request)
{
    const struct branch *branch = request_branch(request);
    if (!branch)
        return;
    const struct panes *panes = panes_of(request->core);
    json_t *running = json_array(), *former = json_array();
    for (size_t i = 0; i < panes->count; i++) {
        const struct pane *pane = panes->items[i];
        const char *name = former_agent(pane);
        bool is_running = agent_of(pane)->track.running;
        if (!text_equal(pane->branch_id, branch->id) || !(is_running || name))
            continue;
        json_t *entry = pane_describe(pane);
        if (!is_running)
            json_object_set_new(entry, "agent", json_string(name));
        json_array_append_new(is_running ? running : former, entry);
    }
    request_reply(request, json_pack("{so so}", "running", running, "former", former));
}

static void tell(struct request *request)
{
    PARSED(tell_request, args, request->args);
    const struct pane *pane = request_pane(request);
    if (pane)
        request_follow(request, tell_job(pane, &args, &request->error));
}

/* Like "agent.resume", also for an agent that ended by itself. */
static void recall(struct request *request)
{
    struct pane *pane = request_pane(request);
    if (pane && !agent_of(pane)->resumable)
        mem_replace(&agent_of(pane)->resumable, former_agent(pane));
    if (pane)
        resume(request);
}

/* An action that only names an agent's program gets "agent", so that clients start it properly. */
static void mark_agent(const struct roster *roster, struct listed_action *action)
{
    for (size_t i = 0; action && action->type == TOOL_ACTION_SHELL && i < roster->count; i++) {
        const struct strv *start = &roster->agents[i]->commands[AGENT_START];
        if (!action->agent && start->count && text_equal(action->text, start->items[0]))
            action->agent = mem_strdup(roster->agents[i]->name);
    }
}

static void list_actions(struct request *request)
{
    PARSED(actions_request, args, request->args);
    const struct branch *branch = request_branch(request);
    json_auto_t *offered = branch ? details_of_actions(branch, args.action, &request->error) : NULL;
    if (!offered)
        return;
    const struct roster *roster = agents_roster(request->core);
    PARSED(action_list, list, offered);
    EACH (action, list.actions, list.count)
        mark_agent(roster, action);
    mark_agent(roster, list.chosen);
    request_reply(request, action_list_write_all(&list));
}

const struct feature agent_feature = {
    REQUESTS({"agent.plan", agent_handle_plan}, {"agent.service", agent_handle_service},
             {"agent.start", agent_handle_start}, {"agent.explain", show_reasons},
             {"agent.seen", mark_seen}, {"agent.claim", claim_event}, {"agent.resume", resume},
             {"agent.recall", recall}, {"agent.recipients", list_recipients},
             {"agent.prompt", turn_handle_prompt, REQUEST_FOR_CLIENT},
             {"agent.wait", turn_handle_wait, REQUEST_FOR_CLIENT},
             {"agent.tell", tell, REQUEST_FOR_CLIENT}, {"branch.actions", list_actions}),
    CONFIG_KEYS({"notify", notify_check}),
    .state_size = sizeof(struct agents),
    .open = agents_open,
    .tick = agents_tick,
    .close = agents_close,
    .branch_changed = agents_branch_changed,
    .describe_branch = agents_describe_branch,
};

struct agents *agents_of(const struct core *core)
{
    return feature_state(core, &agent_feature);
}
