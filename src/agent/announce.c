#include "agent/announce.h"

#include "agent/watch.h"
#include "base/text.h"
#include "notify/notify.h"
#include "notify/way.h"
#include "server/emit.h"

struct agent_event {
    int pane;
    const char *agent;
    enum agent_state state, previous;
    bool running;
    int turns;
    const char *prompt, *question;
};
CODEC(agent_event, FIELD(pane), FIELD(agent), ENUM(state, agent_state_names),
      ENUM(previous, agent_state_names), FIELD(running), FIELD(turns), FIELD(prompt),
      FIELD(question));

static const char *question_of(const struct pane_agent *own)
{
    return own->track.state == AGENT_NEEDS_YOU ? own->topic.question : NULL;
}

/* An open dashboard sees to the desktop itself, since it knows what the user is looking at. */
static void notify(struct pane *pane)
{
    struct pane_agent *own = agent_of(pane);
    const struct core *core = pane->panes->core;
    const struct branch *branch = pane_branch(pane);
    if (!notify_afford(&own->notify_debt, uv_now(core->loop)))
        return;
    AUTO_FREE char *text = agent_state_sentence(own->track.name, own->track.state);
    AUTO_FREE char *whole = question_of(own) ? mem_printf("%s: %s", text, question_of(own)) : NULL;
    notify_by_command(core, branch, agent_state_names[own->track.state], text_or(whole, text));
    if (!core->attended && notify_way(core->paths) == NOTIFY_DESKTOP)
        notify_desktop(core->loop, branch ? branch->name : "host", text);
}

void announce_agent(struct pane *pane)
{
    struct pane_agent *own = agent_of(pane);
    const struct agent_track *now = &own->track;
    struct agent_track *last = &own->announced_track;
    if (now->state == last->state && now->running == last->running)
        return;
    json_t *event = agent_event_write_all(
        &(struct agent_event){pane->id, text_or(now->name, last->name), now->state, last->state,
                              now->running, now->turns, own->topic.prompt, question_of(own)});
    if (pane_branch(pane))
        emit_event(pane_branch(pane), "agent", event);
    else
        emit_host_event(pane->panes->core, "agent", event);
    if (now->events > last->events && now->state >= AGENT_DONE)
        notify(pane);
    free(last->name);
    *last = *now;
    last->name = mem_strdup(now->name);
}
