/* Which panes want the user: saying so once, going to the next, and noting what was seen. */
#include "ui/mux/internal.h"

#include "agent/notify.h"
#include "base/record.h"
#include "ui/agent_marks.h"
#include "ui/desktop.h"

struct news {
    struct app *app;
    char *place, *text; /* the text is NULL if the user saw it happen */
};

static void on_claimed(void *user, json_t *result, const struct error *error UNUSED)
{
    AUTO_FREE struct news *news = user;
    if (news->text && record_bool(result, "first"))
        notify_desktop(&news->app->loop, news->place, news->text);
    free(news->place);
    free(news->text);
}

static void notice_agent(struct window *window, const json_t *pane)
{
    struct app *app = window->mux->view.app;
    enum agent_state state = agent_state_of(pane);
    int events = (int)record_int(pane, "agent_events");
    bool fresh = events > window->events && state >= AGENT_DONE && window->mux->started;
    window->events = events;
    if (!fresh || !notify_afford(&window->notify_debt, uv_now(&app->loop)))
        return;
    enum notify_way way = notify_way(app->paths);
    AUTO_FREE char *text = notify_text(record_text(pane, "agent"), state);
    if (!window->visible)
        app_say(app, agent_role(state), "%s: %s", window_place(window), text);
    if (way == NOTIFY_TERMINAL && !window->focused)
        desktop_notify(app, window_place(window), text);
    if (way != NOTIFY_DESKTOP)
        return;
    struct news *news = mem_alloc(sizeof *news);
    *news = (struct news){app, mem_strdup(window_place(window)),
                          mem_strdup(window->focused ? NULL : text)};
    app_call(app, "agent.claim", json_pack("{si si}", "pane", window->id, "event", events),
             on_claimed, news);
}

/* A pane notifies once, and then not again until it has been seen. */
static void notice_alert(struct window *window, const json_t *pane)
{
    struct mux *mux = window->mux;
    int alerts = (int)record_int(pane, "alerts");
    bool fresh = alerts != window->alerts && record_bool(pane, "unseen") && !window->unseen;
    window->unseen = record_bool(pane, "unseen") && (window->unseen || fresh);
    window->alerts = alerts;
    if (!fresh || !mux->started)
        return;
    const char *text = record_text(pane, "alert");
    desktop_notify(mux->view.app, window_place(window), window->focused ? NULL : text);
    if (!window->visible)
        app_say(mux->view.app, ROLE_WARNING, "%s: %s", window_place(window), text ? text : "bell");
}

void attention_update(struct window *window, const json_t *pane)
{
    notice_alert(window, pane);
    notice_agent(window, pane);
}

void attention_given(struct window *window)
{
    if (window->attended == window->events || agent_state_of(window_pane(window)) < AGENT_DONE)
        return;
    window->attended = window->events;
    app_call(window->mux->view.app, "agent.seen", json_pack("{si}", "pane", window->id), NULL,
             NULL);
}

enum agent_state attention_state(const struct window *window)
{
    return window->unseen && !window->visible ? AGENT_NEEDS_YOU
                                              : agent_state_of(window_pane(window));
}

size_t mux_waiting_count(const struct app *app)
{
    const struct mux *mux = mux_of(app);
    size_t count = 0;
    for (size_t i = 0; i < mux->window_count; i++)
        count += !mux->windows[i]->visible &&
                 agent_state_of(window_pane(mux->windows[i])) == AGENT_NEEDS_YOU;
    return count;
}

/* The more urgent comes first, and then the one that has waited longer. */
static bool comes_before(const struct window *a, const struct window *b)
{
    if (attention_state(a) != attention_state(b))
        return attention_state(a) > attention_state(b);
    int64_t gap =
        record_int(window_pane(a), "agent_since") - record_int(window_pane(b), "agent_since");
    return gap ? gap < 0 : a->id < b->id;
}

void mux_go_to_waiting(struct view *view, int argument UNUSED)
{
    const struct mux *mux = mux_of(view->app);
    const struct window *here = window_in_front(view->app);
    const struct window *first = NULL, *next = NULL;
    bool passing_over = here && attention_state(here) == AGENT_NEEDS_YOU;
    for (size_t i = 0; i < mux->window_count; i++) {
        const struct window *window = mux->windows[i];
        if (window == here || attention_state(window) < AGENT_DONE)
            continue;
        if (!first || comes_before(window, first))
            first = window;
        if (passing_over && comes_before(here, window) && (!next || comes_before(window, next)))
            next = window;
    }
    if (first)
        mux_show_pane(view->app, window_pane(next ? next : first));
    else
        app_say(view->app, ROLE_GOOD, "No %spane is asking for you", passing_over ? "other " : "");
}
