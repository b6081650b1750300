#include "server/agents.h"

#include "agent/notify.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "server/agent_observer.h"
#include "server/state.h"

/* A notification can come just before the dialog that it is about. */
enum { NOTICE_GRACE_MS = 1000 };
/* However often a guest claims a new foreground. */
enum { EXAMINE_MS = 30 };

/* The last screen goes to history first, or the rules would take it for the new one. */
#define RESUME_SCRIPT "printf '\\033[H\\033[2J'; trap : INT; \"$@\"; exec \"${SHELL:-sh}\" -l"

struct agents {
    struct server *server;
    struct roster roster;
    uv_timer_t *examination;
};

static struct agents *agents_of(const struct server *server)
{
    return feature_state(server, &agents_feature);
}

static bool in_branch(const struct pane *pane, const struct branch *branch)
{
    return branch && text_equal(pane->branch_id, branch->id);
}

struct pane *agents_of_branch(const struct server *server, const struct branch *branch)
{
    struct pane *best = NULL;
    for (size_t i = 0; i < server->panes->count; i++) {
        struct pane *pane = server->panes->items[i];
        const struct agent_track *track = &pane->agent;
        if (track->state && in_branch(pane, branch) &&
            (!best || track->state > best->agent.state ||
             (track->state == best->agent.state && track->since < best->agent.since)))
            best = pane;
    }
    return best;
}

static void describe_branch(const struct server *server, struct branch *branch)
{
    const struct pane *speaker = agents_of_branch(server, branch);
    struct agent_track whole = speaker ? speaker->agent : (struct agent_track){0};
    whole.turns = whole.events = 0;
    for (size_t i = 0; i < server->panes->count; i++) {
        if (in_branch(server->panes->items[i], branch)) {
            whole.turns += server->panes->items[i]->agent.turns;
            whole.events += server->panes->items[i]->agent.events;
        }
    }
    agent_track_describe(&whole, branch->details);
    json_object_set_new(branch->details, "agent_pane",
                        speaker ? json_integer(speaker->id) : json_null());
}

/* Dashboards do it while there are any: they know what the user is looking at. */
static void notify_if_unattended(const struct server *server, struct pane *pane)
{
    const struct branch *branch = pane_branch(pane);
    if (!state_has_subscribers(server) &&
        notify_afford(&pane->notify_debt, uv_now(server->core.loop)) &&
        notify_way(&server->paths) == NOTIFY_DESKTOP) {
        AUTO_FREE char *text = notify_text(pane->agent.name, pane->agent.state);
        notify_desktop(server->core.loop, branch ? branch->name : "host", text);
    }
}

static void publish(const struct agents *agents, struct pane *pane)
{
    struct server *server = agents->server;
    struct branch *branch = pane_branch(pane);
    panes_save_soon(server->panes);
    core_changed(&server->core);
    if (branch) {
        describe_branch(server, branch);
        features_branch_changed(server, branch);
    }
}

/*
 * Requests are counted for the whole branch, and agents make some as they start. So for one whose
 * rules can tell that it works, they count only if it is alone, and only an answer begins a turn.
 */
static bool is_calling(const struct agent *agent, const struct pane *pane)
{
    const struct branch *branch = pane_branch(pane);
    bool has_rule = false;
    for (size_t i = 0; i < agent->rule_count; i++)
        has_rule |= agent->rules[i].state == AGENT_WORKING;
    for (size_t i = 0; i < pane->panes->count; i++) {
        const struct pane *other = pane->panes->items[i];
        if (other != pane && in_branch(other, branch) && other->observer &&
            (has_rule || other->observer->by_rule))
            return false;
    }
    return pane->observer->answered || (branch && record_int(branch->details, "requests") > 0 &&
                                        (pane->agent.mid_turn || !has_rule));
}

static struct agent_evidence gather(const struct agent *agent, const struct pane *pane)
{
    const struct observer *observer = pane->observer;
    return (struct agent_evidence){{[SOURCE_PROCESS] = pane->agent_line,
                                    [SOURCE_TITLE] = observer->title,
                                    [SOURCE_NOTICE] = observer->notice,
                                    [SOURCE_SCREEN] = observer->screen ? observer->screen : ""},
                                   is_calling(agent, pane),
                                   pane->agent.mid_turn};
}

/* What a shutdown does to an agent is no news of it. */
static bool is_live(const struct pane *pane)
{
    const struct branch *branch = pane_branch(pane);
    return pane->attached && (!branch || branch->activity < ACTIVITY_STOPPING);
}

static void judge(struct observer *observer, void *user)
{
    const struct agents *agents = user;
    struct pane *pane = observer->pane;
    const struct agent *agent = roster_named(&agents->roster, pane->agent.name);
    if (!agent || !observer->screen || !is_live(pane))
        return;
    uint64_t now = uv_now(agents->server->core.loop);
    struct agent_evidence evidence = gather(agent, pane);
    struct agent_sign sign = agent_judge(agent, &evidence);
    enum agent_state before = pane->agent.state;
    uint64_t again = agent_track_sign(&pane->agent, sign, now);
    observer->by_rule = sign.rule && sign.state == AGENT_WORKING;
    if (observer->notice && sign.state != AGENT_NEEDS_YOU) {
        if (now - observer->notice_ms >= NOTICE_GRACE_MS)
            mem_replace(&observer->notice, NULL);
        again = again ? again : NOTICE_GRACE_MS;
    }
    observer_wake(observer, again);
    if (pane->agent.state != before && pane->agent.state >= AGENT_DONE)
        notify_if_unattended(agents->server, pane);
    if (pane->agent.state != before)
        publish(agents, pane);
}

static void stop_observing(struct pane *pane)
{
    observer_free(pane->observer);
    pane->observer = NULL;
}

static void end_agent(const struct agents *agents, struct pane *pane, enum pane_event how)
{
    if (!pane->agent.running)
        return;
    stop_observing(pane);
    mem_replace(&pane->resumable, how == PANE_LOST ? pane->agent.name : NULL);
    int turns = pane->agent.turns;
    if (how == PANE_ENDED)
        agent_track_end(&pane->agent);
    else
        agent_track_lose(&pane->agent);
    if (pane->agent.turns != turns)
        notify_if_unattended(agents->server, pane);
    publish(agents, pane);
}

static int64_t tokens_of(const struct pane *pane)
{
    const struct branch *branch = pane_branch(pane);
    return branch ? record_int(branch->details, "tokens") : 0;
}

static void recognize(struct agents *agents, struct pane *pane)
{
    if (!pane->programs || !is_live(pane))
        return;
    AUTO_BUF struct buf line = {0};
    const struct agent *agent = roster_recognize(&agents->roster, pane->programs, &line);
    if (!agent || !text_equal(agent->name, pane->agent.name))
        end_agent(agents, pane, PANE_ENDED);
    if (!agent)
        return;
    mem_replace(&pane->agent_line, line.data);
    mem_replace(&pane->agent_cwd, pane->cwd);
    if (!pane->observer) {
        pane->observer = observer_new(pane, judge, agents);
        pane->observer->tokens = tokens_of(pane);
    }
    if (!pane->agent.running) {
        mem_replace(&pane->resumable, NULL);
        agent_track_begin(&pane->agent, agent->name);
        publish(agents, pane);
    }
    judge(pane->observer, agents);
}

void agents_examine(const struct server *server, struct pane *pane)
{
    if (pane->unexamined)
        recognize(agents_of(server), pane);
    pane->unexamined = false;
}

static void examine(uv_timer_t *timer)
{
    const struct agents *agents = timer->data;
    const struct panes *panes = agents->server->panes;
    for (size_t i = 0; i < panes->count; i++)
        agents_examine(agents->server, panes->items[i]);
}

static void on_pane_event(void *user, struct pane *pane, enum pane_event event)
{
    struct agents *agents = user;
    if (event == PANE_FOREGROUND) {
        pane->unexamined = true;
        loop_soon(agents->examination, examine, EXAMINE_MS);
    } else if (event == PANE_CLOSING) {
        stop_observing(pane);
        pane->agent.state = AGENT_NONE;
        if (pane_branch(pane)) /* which features may have been told is gone */
            describe_branch(agents->server, pane_branch(pane));
    } else {
        end_agent(agents, pane, event);
    }
}

static void refresh(struct agents *agents)
{
    const struct panes *panes = agents->server->panes;
    if (!roster_refresh(&agents->roster, agents->server->paths.config))
        return;
    for (size_t i = 0; i < agents->roster.problems.count; i++)
        log_line("%s", agents->roster.problems.items[i]);
    for (size_t i = 0; i < panes->count; i++)
        recognize(agents, panes->items[i]);
}

const struct roster *agents_roster(const struct server *server)
{
    refresh(agents_of(server));
    return &agents_of(server)->roster;
}

static void tick(void *state)
{
    struct agents *agents = state;
    const struct panes *panes = agents->server->panes;
    if (panes->count)
        refresh(agents);
    for (size_t i = 0; i < panes->count; i++) {
        struct observer *observer = panes->items[i]->observer;
        const struct branch *branch = observer ? pane_branch(observer->pane) : NULL;
        if (!branch)
            continue;
        bool was_busy = observer->answered || observer->pane->agent.state == AGENT_WORKING;
        observer->answered = tokens_of(observer->pane) > observer->tokens;
        observer->tokens = tokens_of(observer->pane);
        if (was_busy || observer->answered || record_int(branch->details, "requests"))
            judge(observer, agents);
    }
}

static void on_branch_changed(void *state, struct branch *branch)
{
    const struct agents *agents = state;
    const struct panes *panes = agents->server->panes;
    for (size_t i = 0; branch_is_stopped(branch) && i < panes->count; i++)
        if (in_branch(panes->items[i], branch))
            end_agent(agents, panes->items[i], PANE_LOST);
    describe_branch(agents->server, branch);
}

json_t *agents_explain(const struct server *server, const struct pane *pane)
{
    const struct roster *roster = agents_roster(server);
    const struct agent *agent = pane->observer ? roster_named(roster, pane->agent.name) : NULL;
    const struct branch *branch = pane_branch(pane);
    json_t *explanation =
        json_pack("{so ss? so}", "pane", pane_describe(pane), "programs", pane->programs,
                  "problems", record_pack_list(strv_list(&roster->problems)));
    if (!agent)
        return explanation;
    struct agent_evidence evidence = gather(agent, pane);
    struct agent_sign sign = agent_judge(agent, &evidence);
    AUTO_FREE char *reason = agent_sign_reason(sign);
    json_object_update_new(
        explanation,
        json_pack("{ss ss ss ss? ss? ss? ss sI so}", "label", agent->label, "sign",
                  agent_state_name(sign.state), "reason", reason, "rule",
                  sign.rule ? sign.rule->name : NULL, "title", evidence.text[SOURCE_TITLE],
                  "notice", evidence.text[SOURCE_NOTICE], "screen", evidence.text[SOURCE_SCREEN],
                  "requests", (json_int_t)(branch ? record_int(branch->details, "requests") : 0),
                  "rules", agent_explain_rules(agent, &evidence)));
    return explanation;
}

void agents_seen(const struct server *server, struct pane *pane)
{
    agent_track_seen(&pane->agent);
    if (pane->observer) {
        mem_replace(&pane->observer->notice, NULL);
        judge(pane->observer, agents_of(server));
    }
    publish(agents_of(server), pane);
}

/* A login shell's name starts with a dash, except to an older helper. */
static bool has_only_a_shell(const struct pane *pane)
{
    const char *programs = pane->attached ? pane->programs : NULL;
    return !programs ||
           (!strpbrk(programs, " \n") && (*programs == '-' || text_equal(programs, "bash")));
}

bool agents_resume(const struct server *server, struct pane *pane, struct error *error)
{
    const struct roster *roster = agents_roster(server); /* which can change `resumable` */
    if (!pane->resumable)
        return error_set(error, "`coppice agent list` shows which can be resumed.",
                         "pane %d has no agent to resume", pane->id);
    const struct agent *agent = roster_named(roster, pane->resumable);
    if (!agent)
        return error_set(error, "`coppice agent rules` shows the agents.",
                         "the agent %s is no longer defined", pane->resumable);
    if (!has_only_a_shell(pane))
        return error_set(error, "End that first: resuming replaces the pane's shell.",
                         "%s is running in pane %d", pane->command, pane->id);
    AUTO_STRV struct strv argv = {0};
    STRV_ADD(&argv, "sh", "-c", RESUME_SCRIPT, "sh");
    if (!agent_resume_command(agent, pane->agent_line, &argv, error))
        return false;
    mem_replace(&pane->resumable, NULL);
    if (pane->agent_cwd)
        mem_replace(&pane->cwd, pane->agent_cwd);
    pane_restart(pane, &argv);
    return true;
}

static void *open_agents(struct server *server)
{
    struct agents *agents = mem_alloc(sizeof *agents);
    *agents = (struct agents){server, .examination = loop_timer(server->core.loop, agents)};
    server->panes->watcher = on_pane_event;
    server->panes->watcher_user = agents;
    refresh(agents);
    for (size_t i = 0; i < server->core.branch_count; i++)
        on_branch_changed(agents, server->core.branches[i]);
    return agents;
}

static void close_agents(void *state)
{
    AUTO_FREE struct agents *agents = state;
    struct panes *panes = agents->server->panes;
    panes->watcher = NULL;
    for (size_t i = 0; i < panes->count; i++)
        stop_observing(panes->items[i]);
    loop_drop(agents->examination);
    roster_free(&agents->roster);
}

const struct feature agents_feature = {open_agents, close_agents, tick, on_branch_changed};
