#include "agent/watch.h"

#include "agent/announce.h"
#include "agent/observer.h"
#include "agent/topic.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/text.h"
#include "broker/egress.h"

/* A notification can come just before the dialog that it is about. */
enum { NOTICE_GRACE_MS = 1000 };
/* Limits how often a guest can make us examine a pane. */
enum { EXAMINE_MS = 30 };

/* As it is stored with its pane. */
struct stored_track {
    struct agent_listing listing;
    bool running, mid_turn;
};
CODEC(stored_track, FLAT(listing, agent_listing), FIELD(running), FIELD(mid_turn));

struct stored_agent {
    struct stored_track track;
    char *line, *cwd, *resumable, *prompt;
    bool was_working, unfinished;
    char *conversation, *resuming;
};
CODEC(stored_agent, STRUCT(track, stored_track), FIELD(line), BYTES(cwd), FIELD(resumable),
      IF_SET(prompt), IF_SET(was_working), IF_SET(unfinished), IF_SET(conversation),
      IF_SET(resuming));

struct pane_agent *agent_of(const struct pane *pane)
{
    if (pane->agent)
        return pane->agent;
    PARSED(stored_agent, stored, pane->agent_record);
    const struct agent_listing *last = &stored.track.listing;
    enum agent_state state = last->name ? last->state : AGENT_NONE;
    struct pane_agent *agent = mem_alloc(sizeof *agent);
    *agent = (struct pane_agent){{state ? mem_strdup(last->name) : NULL,
                                  state && stored.track.running, state, last->turns, last->events,
                                  last->since.value, state && stored.track.mid_turn},
                                 mem_strdup(stored.line),
                                 mem_strdup(stored.cwd),
                                 mem_strdup(stored.resumable),
                                 .resuming = mem_strdup(stored.resuming),
                                 .was_working = stored.was_working,
                                 .unfinished = stored.unfinished,
                                 .conversation.id = mem_strdup(stored.conversation),
                                 .topic.prompt = mem_strdup(stored.prompt)};
    agent->announced_track = agent->track;
    agent->announced_track.name = mem_strdup(agent->track.name);
    return ((struct pane *)pane)->agent = agent;
}

static void store_agent(struct pane *pane)
{
    const struct pane_agent *agent = agent_of(pane);
    struct stored_agent stored = {
        {agent_track_listing(&agent->track), agent->track.running, agent->track.mid_turn},
        agent->line,
        agent->cwd,
        agent->resumable,
        agent->topic.prompt,
        agent->was_working,
        agent->unfinished,
        agent->conversation.id,
        agent->resuming};
    json_decref(pane->agent_record);
    pane->agent_record = stored_agent_write_all(&stored);
}

static void free_agent(struct pane *pane)
{
    AUTO_FREE struct pane_agent *agent = agent_of(pane);
    observer_free(agent->observer);
    free(agent->track.name);
    free(agent->announced_track.name);
    free(agent->line);
    free(agent->region.title);
    free(agent->cwd);
    free(agent->resumable);
    free(agent->resuming);
    conversation_free(&agent->conversation);
    free(agent->last_screen);
    agent_topic_free(&agent->topic);
    pane->agent = NULL;
}

static bool in_branch(const struct pane *pane, const struct branch *branch)
{
    return branch && text_equal(pane->branch_id, branch->id);
}

struct pane *agents_of_branch(const struct branch *branch)
{
    const struct core *core = branch->core;
    struct pane *best = NULL;
    for (size_t i = 0; i < panes_of(core)->count; i++) {
        struct pane *pane = panes_of(core)->items[i];
        const struct agent_track *track = &agent_of(pane)->track;
        if (track->state && in_branch(pane, branch) &&
            (!best || track->state > agent_of(best)->track.state ||
             (track->state == agent_of(best)->track.state &&
              track->since < agent_of(best)->track.since)))
            best = pane;
    }
    return best;
}

void agents_describe_branch(const struct branch *branch, json_t *listing)
{
    const struct panes *panes = panes_of(branch->core);
    const struct pane *lead = agents_of_branch(branch);
    struct agent_listing whole =
        lead ? agent_track_listing(&agent_of(lead)->track) : (struct agent_listing){0};
    whole.turns = whole.events = 0;
    struct agent_topic topic = lead ? agent_of(lead)->topic : (struct agent_topic){0};
    for (size_t i = 0; i < panes->count; i++) {
        if (in_branch(panes->items[i], branch)) {
            topic.prompt = topic.prompt ? topic.prompt : agent_of(panes->items[i])->topic.prompt;
            whole.turns += agent_of(panes->items[i])->track.turns;
            whole.events += agent_of(panes->items[i])->track.events;
        }
    }
    json_object_update_new(
        listing, branch_agent_write_all(&(struct branch_agent){whole, lead ? lead->id : 0, topic}));
}

static void publish(struct pane *pane)
{
    struct core *core = pane->panes->core;
    struct branch *branch = pane_branch(pane);
    announce_agent(pane);
    panes_save_soon(pane->panes);
    core_changed(core);
    if (branch)
        core->events->branch_changed(core->server, branch);
}

/*
 * Requests are counted for the whole branch, and agents make some as they start. So for one whose
 * rules can tell that it works, they count only if it is alone, and only an answer begins a turn.
 */
static bool is_calling(const struct agent *agent, const struct pane *pane)
{
    const struct branch *branch = pane_branch(pane);
    bool has_rule = false;
    EACH (rule, agent->rules, agent->rule_count)
        has_rule |= rule->state == AGENT_WORKING;
    for (size_t i = 0; i < pane->panes->count; i++) {
        const struct pane *other = pane->panes->items[i];
        if (other != pane && in_branch(other, branch) && agent_of(other)->observer &&
            (has_rule || agent_of(other)->observer->by_rule))
            return false;
    }
    return agent_of(pane)->observer->answered ||
           (branch && egress_listing(branch)->requests.value > 0 &&
            (agent_of(pane)->track.mid_turn || !has_rule));
}

static struct agent_evidence gather(const struct agent *agent, const struct pane *pane)
{
    const struct observer *observer = agent_of(pane)->observer;
    return (struct agent_evidence){{[SOURCE_PROCESS] = agent_of(pane)->line,
                                    [SOURCE_TITLE] = observer->title,
                                    [SOURCE_NOTICE] = observer->notice,
                                    [SOURCE_SCREEN] = text_or(observer->screen, "")},
                                   is_calling(agent, pane),
                                   agent_of(pane)->track.mid_turn};
}

/* False during a shutdown, which must not count as a change in the agent. */
static bool is_live(const struct pane *pane)
{
    const struct branch *branch = pane_branch(pane);
    return pane->attached && (!branch || (branch->activity != STATUS_STOPPING &&
                                          branch->activity != STATUS_DESTROYING));
}

static void judge(struct observer *observer)
{
    struct pane *pane = observer->pane;
    struct agent_track *track = &agent_of(pane)->track;
    const struct agents *agents = agents_of(pane->panes->core);
    const struct agent *agent = roster_named(&agents->roster, track->name);
    if (!agent || !observer->screen || !is_live(pane))
        return;
    uint64_t now = uv_now(pane->panes->core->loop);
    struct agent_evidence evidence = gather(agent, pane);
    struct agent_sign sign = agent_judge(agent, &evidence);
    enum agent_state before = track->state;
    if (agent_of(pane)->region.nested &&
        (!sign.rule || sign.rule->when[SOURCE_SCREEN].sources.count))
        sign.least_ms = REGION_LAG_MS;
    /* A dialog that is out of sight is still there. */
    if (agent_of(pane)->region.hidden && before == AGENT_NEEDS_YOU && !sign.rule)
        return;
    uint64_t again = agent_track_sign(track, sign, now);
    observer->has_worked |= track->mid_turn;
    observer->by_rule = sign.rule && sign.state == AGENT_WORKING;
    if (observer->notice && sign.state != AGENT_NEEDS_YOU) {
        if (now - observer->notice_ms >= NOTICE_GRACE_MS)
            mem_replace(&observer->notice, NULL);
        again = again ? again : NOTICE_GRACE_MS;
    }
    observer_wake(observer, again);
    if (topic_update(&agent_of(pane)->topic, agent, track->state, track->state != before,
                     observer->screen))
        core_changed(pane->panes->core);
    if (track->state == before)
        return;
    agent_of(pane)->unfinished &= !track->mid_turn;
    publish(pane);
}

static void end_agent(struct pane *pane, enum pane_event how)
{
    struct pane_agent *own = agent_of(pane);
    if (how == PANE_LOST && own->resuming && !pane->fresh) {
        mem_replace(&own->resumable, own->resuming);
        mem_replace(&own->resuming, NULL);
        publish(pane);
    }
    if (!own->track.running)
        return;
    mem_replace(&own->last_screen, own->observer ? own->observer->screen : NULL);
    observer_free(own->observer);
    own->observer = NULL;
    mem_replace(&own->resumable, how == PANE_LOST ? own->track.name : NULL);
    own->was_working = how == PANE_LOST && own->track.mid_turn;
    own->unfinished |= own->was_working;
    if (how == PANE_ENDED)
        agent_track_end(&own->track);
    else
        agent_track_lose(&own->track);
    publish(pane);
}

int64_t agents_tokens(const struct pane *pane)
{
    const struct branch *branch = pane_branch(pane);
    return branch ? egress_listing(branch)->tokens.value : 0;
}

static void recognize(struct pane *pane)
{
    if (!pane->programs || !is_live(pane))
        return;
    struct pane_agent *own = agent_of(pane);
    AUTO_BUF struct buf line = {0};
    const struct agent *agent = region_recognize(&agents_of(pane->panes->core)->roster,
                                                 pane->programs, &line, &own->region);
    if (!agent || !text_equal(agent->name, own->track.name))
        end_agent(pane, PANE_ENDED);
    if (!agent)
        return;
    mem_replace(&own->line, line.data);
    mem_replace(&own->cwd, pane->cwd);
    if (!own->observer) {
        own->observer = observer_new(pane, judge);
        own->observer->tokens = agents_tokens(pane);
    }
    if (!own->track.running) {
        mem_replace(&own->resumable, NULL);
        mem_replace(&own->resuming, NULL);
        struct agent_track before = own->track;
        agent_track_begin(&own->track, agent->name);
        conversation_begin(&own->conversation);
        if (own->was_unseen && before.state == AGENT_DONE) {
            own->track.state = before.state;
            own->track.since = before.since;
        }
        own->was_unseen = pane->dropped = false;
        publish(pane);
    }
    observer_read(own->observer);
    judge(own->observer);
}

void agents_examine(struct pane *pane)
{
    if (agent_of(pane)->unexamined)
        recognize(pane);
    agent_of(pane)->unexamined = false;
}

const struct roster *agents_roster(struct core *core)
{
    struct roster *roster = &agents_of(core)->roster;
    if (!roster_refresh(roster, core->paths->config))
        return roster;
    EACH (problem, roster->problems.items, roster->problems.count)
        log_line("%s", *problem);
    for (size_t i = 0; i < panes_of(core)->count; i++)
        recognize(panes_of(core)->items[i]);
    return roster;
}

void agents_tick(struct core *core)
{
    const struct panes *panes = panes_of(core);
    if (panes->count)
        agents_roster(core);
    for (size_t i = 0; i < panes->count; i++) {
        struct observer *observer = agent_of(panes->items[i])->observer;
        const struct branch *branch = observer ? pane_branch(observer->pane) : NULL;
        if (!branch)
            continue;
        conversation_tick(observer->pane);
        bool was_busy =
            observer->answered || agent_of(observer->pane)->track.state == AGENT_WORKING;
        observer->answered = agents_tokens(observer->pane) > observer->tokens;
        observer->tokens = agents_tokens(observer->pane);
        if (was_busy || observer->answered || egress_listing(branch)->requests.value)
            judge(observer);
    }
}

void agents_branch_changed(struct branch *branch)
{
    const struct panes *panes = panes_of(branch->core);
    for (size_t i = 0; branch_is_stopped(branch) && i < panes->count; i++)
        if (in_branch(panes->items[i], branch))
            end_agent(panes->items[i], PANE_LOST);
}

const struct agent *agents_look(const struct pane *pane, struct agent_evidence *evidence,
                                struct agent_sign *sign)
{
    const struct roster *roster = agents_roster(pane->panes->core);
    const struct agent *agent =
        agent_of(pane)->observer ? roster_named(roster, agent_of(pane)->track.name) : NULL;
    if (agent) {
        *evidence = gather(agent, pane);
        *sign = agent_judge(agent, evidence);
    }
    return agent;
}

void agents_begin_turn(struct pane *pane)
{
    struct pane_agent *own = agent_of(pane);
    agent_track_sign(&own->track, (struct agent_sign){AGENT_WORKING},
                     uv_now(pane->panes->core->loop));
    publish(pane);
    if (own->observer)
        judge(own->observer);
}

void agents_seen(struct pane *pane)
{
    struct pane_agent *own = agent_of(pane);
    agent_track_seen(&own->track);
    if (own->observer) {
        mem_replace(&own->observer->notice, NULL);
        judge(own->observer);
    }
    publish(pane);
}

const char *agents_screen(const struct pane *pane)
{
    const struct pane_agent *own = agent_of(pane);
    return own->observer ? own->observer->screen : own->last_screen;
}

static void examine_all(uv_timer_t *timer)
{
    const struct panes *panes = panes_of(timer->data);
    for (size_t i = 0; i < panes->count; i++)
        agents_examine(panes->items[i]);
}

static void on_pane_event(struct pane *pane, enum pane_event event)
{
    if (event == PANE_FOREGROUND) {
        agent_of(pane)->unexamined = true;
        loop_soon(agents_of(pane->panes->core)->examination, examine_all, EXAMINE_MS);
    } else if (event == PANE_SAVING) {
        store_agent(pane);
    } else if (event == PANE_CLOSING) {
        agent_track_lose(&agent_of(pane)->track);
        agent_track_seen(&agent_of(pane)->track);
        announce_agent(pane);
        free_agent(pane);
    } else {
        end_agent(pane, event);
    }
}

static void describe_pane(const struct pane *pane, json_t *listing)
{
    struct pane_agent_listing own = {agent_track_listing(&agent_of(pane)->track),
                                     agent_of(pane)->resumable, agent_of(pane)->conversation.id};
    own.conversation = agent_is_conversation_id(own.conversation) ? own.conversation : NULL;
    json_object_update_new(listing, pane_agent_listing_write_all(&own));
}

static bool is_running(const struct pane *pane)
{
    return agent_of(pane)->track.running;
}

bool agents_open(struct core *core, struct error *error UNUSED)
{
    static const struct pane_watcher watcher = {on_pane_event, describe_pane, is_running};
    agents_of(core)->examination = loop_timer(core->loop, core);
    panes_of(core)->watcher = &watcher;
    agents_roster(core);
    for (size_t i = 0; i < core->branch_count; i++)
        agents_branch_changed(core->branches[i]);
    return true;
}

void agents_close(struct core *core)
{
    struct panes *panes = panes_of(core);
    panes->watcher = NULL;
    for (size_t i = 0; i < panes->count; i++) {
        store_agent(panes->items[i]);
        free_agent(panes->items[i]);
    }
    loop_drop(agents_of(core)->examination);
    roster_free(&agents_of(core)->roster);
}
