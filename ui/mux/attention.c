/* Which panes want the user: saying so once, going to the next, and noting what was seen. */
#include "ui/mux/internal.h"

#include "base/record.h"
#include "base/text.h"
#include "notify/way.h"
#include "ui/core/desktop.h"
#include "ui/widgets/agent_marks.h"

struct notification {
    struct app *app;
    char *place, *text; /* the text is NULL if the user saw it happen */
};

static void on_claimed(void *user, json_t *result, const struct error *error UNUSED)
{
    AUTO_FREE struct notification *notification = user;
    if (notification->text && record_bool(result, "first"))
        notify_desktop(&notification->app->loop, notification->place, notification->text);
    free(notification->place);
    free(notification->text);
}

static void notice_agent(struct window *window, const struct pane_listing *pane)
{
    struct app *app = window->mux->view.app;
    enum agent_state state = pane->agent.state;
    int events = pane->agent.events;
    bool fresh = events > window->events && state >= AGENT_DONE && window->mux->started;
    window->events = events;
    if (!fresh || !notify_afford(&window->notify_debt, uv_now(&app->loop)))
        return;
    enum notify_way way = notify_way(app->paths);
    AUTO_FREE char *text = agent_state_sentence(pane->agent.name, state);
    if (!window->visible)
        app_say(app, agent_role(state), "%s: %s", window_place(window), text);
    if (way == NOTIFY_TERMINAL && !window->focused)
        desktop_notify(app, window_place(window), text);
    if (way != NOTIFY_DESKTOP)
        return;
    struct notification *notification = mem_alloc(sizeof *notification);
    *notification = (struct notification){app, mem_strdup(window_place(window)),
                                          mem_strdup(window->focused ? NULL : text)};
    app_call(app, "agent.claim", PACK(agent_request, window->id, .event = events), on_claimed,
             notification);
}

/* A pane notifies once, and then not again until it has been seen. */
static void notice_alert(struct window *window, const struct pane_listing *pane)
{
    struct mux *mux = window->mux;
    int alerts = pane->info.alerts;
    bool fresh = alerts != window->alerts && pane->info.unseen && !window->unseen;
    window->unseen = pane->info.unseen && (window->unseen || fresh);
    window->alerts = alerts;
    if (!fresh || !mux->started)
        return;
    const char *text = pane->info.alert;
    desktop_notify(mux->view.app, window_place(window), window->focused ? NULL : text);
    if (!window->visible)
        app_say(mux->view.app, ROLE_WARNING, "%s: %s", window_place(window), text_or(text, "bell"));
}

void attention_update(struct window *window, const struct pane_listing *pane)
{
    notice_alert(window, pane);
    notice_agent(window, pane);
}

void attention_given(struct window *window)
{
    if (window->attended == window->events || window_pane(window)->agent.state < AGENT_DONE)
        return;
    window->attended = window->events;
    app_call(window->mux->view.app, "agent.seen", PACK(pane_request, window->id), NULL, NULL);
}

enum agent_state attention_state(const struct window *window)
{
    return window->unseen && !window->visible ? AGENT_NEEDS_YOU : window_pane(window)->agent.state;
}

size_t mux_waiting_count(const struct app *app)
{
    const struct mux *mux = mux_of(app);
    size_t count = 0;
    for (size_t i = 0; i < mux->window_count; i++)
        count += !mux->windows[i]->visible &&
                 window_pane(mux->windows[i])->agent.state == AGENT_NEEDS_YOU;
    return count;
}

/* The more urgent comes first, and then the one that has waited longer. */
static bool comes_before(const struct window *a, const struct window *b)
{
    if (attention_state(a) != attention_state(b))
        return attention_state(a) > attention_state(b);
    int64_t gap = window_pane(a)->agent.since.value - window_pane(b)->agent.since.value;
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
        opening_show(view->app, (next ? next : first)->id);
    else
        app_say(view->app, ROLE_GOOD, "No %spane is asking for you", passing_over ? "other " : "");
}
