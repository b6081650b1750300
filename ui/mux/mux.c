/* The multiplexer as a view, and keeping its tabs in step with the server's. */
#include "ui/mux/mux.h"

#include "base/loop.h"
#include "base/text.h"
#include "ui/mux/internal.h"

struct mux *mux_of(const struct app *app)
{
    return (struct mux *)app->mux;
}

struct layout_rect mux_area(const struct mux *mux)
{
    return (struct layout_rect){0, 0, mux->view.app->cols, MAX(mux->view.app->rows - 1, 0)};
}

bool mux_place(const struct mux *mux, int pane, struct layout_rect *rect)
{
    const struct tab *tab = tabs_current(&mux->tabs);
    *rect = mux_area(mux);
    if (!tab)
        return false;
    /* In a terminal too small for the pane in focus, that pane is all that shows. */
    if (tab->zoomed || !layout_place(tab->layout, *rect, tab->focus, &(struct layout_rect){0}))
        return pane == tab->focus;
    return layout_place(tab->layout, *rect, pane, rect);
}

static void on_saved(void *user, json_t *result UNUSED, const struct error *error UNUSED)
{
    ((struct mux *)user)->saving--;
}

static void leave_if_empty(struct mux *mux)
{
    if (!mux->tabs.count && mux->view.app->stack[0] == &mux->view)
        app_show(mux->view.app, mux->view.app->dashboard);
}

void mux_save(struct mux *mux)
{
    leave_if_empty(mux);
    mux_project_settle(mux);
    json_auto_t *packed = tabs_pack(&mux->tabs);
    app_redraw(mux->view.app);
    if (json_equal(packed, mux->stored))
        return;
    json_decref(mux->stored);
    mux->stored = json_incref(packed);
    mux->saving++;
    app_call(mux->view.app, "layout.set", PACK(stored_layout, packed), on_saved, mux);
}

void mux_enter(struct mux *mux)
{
    if (mux->tabs.count)
        app_show(mux->view.app, &mux->view);
    mux_save(mux);
}

int mux_current_tab(const struct app *app)
{
    const struct mux *mux = mux_of(app);
    return app->stack[0] == app->mux
               ? tabs_index(&mux->tabs, mux_project_current(mux), tabs_current(&mux->tabs))
               : -1;
}

void mux_show_tab(struct app *app, int index)
{
    struct mux *mux = mux_of(app);
    const struct window *window = window_in_front(app);
    const struct tab *tab = index < 0 ? NULL : tabs_at(&mux->tabs, mux_project_current(mux), index);
    if (tab) {
        tabs_select(&mux->tabs, tab);
        mux_enter(mux);
    } else if (index < 0 && window) {
        mux_project_show_dashboard(mux, mux_project_current(mux), window_pane(window)->info.branch);
    } else if (index < 0) {
        app_show(app, app->dashboard);
    }
}

static void drop_closed_panes(struct mux *mux)
{
    for (size_t i = mux->tabs.count; i-- > 0;) {
        struct tab *tab = &mux->tabs.items[i];
        for (size_t k = layout_count(tab->layout); k-- > 0;)
            if (!window_find(mux, layout_pane(tab->layout, k)))
                tabs_take_out(&mux->tabs, tab, layout_pane(tab->layout, k));
    }
}

static void mux_changed(struct view *view)
{
    struct mux *mux = (struct mux *)view;
    json_t *stored = view->app->state.layout;
    windows_update(mux);
    /* A state from before our last change must not undo that change. */
    if (!mux->saving && !json_equal(stored, mux->stored)) {
        json_decref(mux->stored);
        mux->stored = json_incref(stored);
        tabs_unpack(&mux->tabs, stored);
    }
    drop_closed_panes(mux);
    leave_if_empty(mux);
    mux_project_settle(mux);
    bool attach = mux->attaching && !mux->started;
    mux->started = true;
    if (attach && window_find(mux, mux->attach_pane))
        opening_show(view->app, mux->attach_pane);
    else if (attach && mux->attach.count)
        mux_open(view->app, strv_list(&mux->attach), false);
    else if (attach && mux->tabs.count)
        view->app->stack[0] = view;
    mux_project_settle(mux);
}

static void mux_contexts(struct view *view, const struct context **contexts)
{
    const struct window *window = window_focused((struct mux *)view);
    enum pane_status status = window ? window_pane(window)->info.status : PANE_STARTING;
    if (window && window->copying) {
        *contexts++ = view->app->emacs_keys ? &copy_emacs_context : &copy_vi_context;
        *contexts++ = &copy_context;
    } else if (status == PANE_EXITED || status == PANE_STOPPED) {
        *contexts++ = &ended_context;
    }
    *contexts = &pane_context;
}

static void mux_input(struct view *view, const struct input_event *event)
{
    struct mux *mux = (struct mux *)view;
    struct window *window = window_focused(mux);
    if (event->kind == INPUT_FOCUS) {
        mux->terminal_focused = event->focused;
        app_redraw(view->app);
    } else if (event->kind == INPUT_MOUSE) {
        mouse_handle(mux, &event->mouse);
    } else if (window && !window->copying && event->kind == INPUT_PASTE) {
        paste_text(window, event);
    } else if (window && !window->copying) {
        window_type(window, event);
    }
}

static void mux_free(struct view *view)
{
    struct mux *mux = (struct mux *)view;
    windows_free(mux);
    tabs_free(&mux->tabs);
    json_decref(mux->stored);
    strv_free(&mux->attach);
    free(mux->yanked);
    free(mux->project);
    free(mux->chosen);
    buf_free(&mux->offered);
    loop_drop(mux->retry);
    loop_drop(mux->copy_timer);
}

struct view *mux_new(struct app *app, const struct app_attach *attach)
{
    static const struct view_ops ops = {.draw = mux_draw,
                                        .contexts = mux_contexts,
                                        .input = mux_input,
                                        .changed = mux_changed,
                                        .free = mux_free};
    struct mux *mux = mem_alloc(sizeof *mux);
    *mux = (struct mux){{&ops, app, 0, 1},
                        .attaching = attach,
                        .attach_pane = attach ? attach->pane : 0,
                        .terminal_focused = true,
                        .retry = loop_timer(&app->loop, app)};
    mux->copy_timer = loop_timer(&app->loop, mux);
    strv_extend(&mux->attach, attach ? attach->branches : NULL);
    return &mux->view;
}
