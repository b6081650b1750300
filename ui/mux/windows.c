/* Connections to pane processes: which are shown, at what size, and what is typed into them. */
#include "ui/mux/internal.h"

#include "base/loop.h"
#include "base/text.h"
#include "ui/core/desktop.h"
#include "ui/core/keyboard.h"
#include "ui/widgets/dialog.h"

enum { RETRY_MS = 150, COPY_GAP_MS = 500 };

struct window *window_find(const struct mux *mux, int id)
{
    for (size_t i = 0; i < mux->window_count; i++)
        if (mux->windows[i]->id == id)
            return mux->windows[i];
    return NULL;
}

struct window *window_focused(const struct mux *mux)
{
    const struct tab *tab = tabs_current(&mux->tabs);
    return tab ? window_find(mux, tab->focus) : NULL;
}

struct window *window_in_front(const struct app *app)
{
    return app->stack[0] == app->mux ? window_focused(mux_of(app)) : NULL;
}

const struct pane_listing *window_pane(const struct window *window)
{
    return listing_pane(&window->mux->view.app->state, window->id);
}

const char *window_place(const struct window *window)
{
    return text_or(window_pane(window)->info.branch, "host");
}

static void on_updated(void *user)
{
    struct window *window = user;
    const struct picture *picture = pane_client_picture(window->client);
    if (!window->visible)
        return;
    pane_client_next(window->client);
    AUTO_FREE char *shown =
        mem_printf("%d %d %d %d %d %x %s", picture->scrolled,
                   picture->scrolled || picture->copy_mode ? picture->history : 0,
                   picture->search_failed, picture->mouse_tracking, picture->keypad,
                   picture->palette.colours[PALETTE_CURSOR], text_or(picture->title, ""));
    uint64_t hash = text_hash(shown, strlen(shown));
    if (hash != window->title_hash)
        app_redraw(window->mux->view.app);
    window->title_hash = hash;
    app_repaint(window->mux->view.app);
}

/* Each copy can start a program, so of a burst only the first and the last are made. */
static void pass_copy_on(uv_timer_t *timer)
{
    struct mux *mux = timer->data;
    if (!mux->offered.data)
        return;
    desktop_copy(mux->view.app, mux->offered.data, mux->offered.length);
    buf_free(&mux->offered);
    uv_timer_start(timer, pass_copy_on, COPY_GAP_MS, 0);
}

/* The pane process sends these only to those with the focus, but it may have been subverted. */
static void on_clipboard(void *user, const char *bytes, size_t length)
{
    const struct window *window = user;
    struct app *app = window->mux->view.app;
    if (!window->focused)
        return;
    buf_truncate(&window->mux->offered, 0);
    buf_add(&window->mux->offered, bytes, length);
    window->mux->copied_hash = paste_hash(bytes, length);
    if (!uv_is_active((uv_handle_t *)window->mux->copy_timer))
        pass_copy_on(window->mux->copy_timer);
    app_say(app, ROLE_WARNING, "%s copied %s to the clipboard", window_place(window),
            text_format_size(length).text);
}

static void on_lost(void *user)
{
    struct window *window = user;
    pane_client_free(window->client);
    window->client = NULL;
    window->focused = window->copying = window->browsing = false;
    window->cols = 0;
    app_redraw(window->mux->view.app);
}

/* A pane that has never been shown is connected to just for this. */
static void tell_colours(const struct window *window)
{
    static const struct pane_client_events unheard = {0};
    struct app *app = window->mux->view.app;
    if (!app->tty.colours.scheme)
        return;
    struct pane_client *client =
        window->client ? window->client
                       : pane_client_open(&app->loop, app->paths, window->id, &unheard, NULL);
    if (client)
        pane_client_outer_colours(client, &app->tty.colours);
    if (!window->client)
        pane_client_free(client);
}

static void on_retry(uv_timer_t *timer)
{
    struct app *app = timer->data;
    const struct mux *mux = mux_of(app);
    for (size_t i = 0; app->tty.colours_changed && i < mux->window_count; i++)
        tell_colours(mux->windows[i]);
    app->tty.colours_changed = false;
    app_redraw(app);
}

/* Even unchanged ones, over another dashboard's. Panes not yet shown must not delay a frame. */
static void pass_colours_on(struct mux *mux)
{
    struct tty *tty = &mux->view.app->tty;
    for (size_t i = 0; tty->colours_answered && i < mux->window_count; i++)
        if (mux->windows[i]->client)
            tell_colours(mux->windows[i]);
    tty->colours_answered = false;
    if (tty->colours_changed)
        loop_soon(mux->retry, on_retry, RETRY_MS);
}

static bool connect_window(struct window *window)
{
    static const struct pane_client_events events = {
        .updated = on_updated, .clipboard = on_clipboard, .lost = on_lost};
    struct mux *mux = window->mux;
    if (window->client)
        return true;
    window->client =
        pane_client_open(&mux->view.app->loop, mux->view.app->paths, window->id, &events, window);
    if (window->client)
        tell_colours(window);
    else if (!window_pane(window)->info.problem)
        loop_soon(mux->retry, on_retry, RETRY_MS);
    return window->client;
}

/* `insist`: even if another dashboard has resized it. */
static void fit_window(struct window *window, bool insist)
{
    struct layout_rect rect;
    if (!mux_place(window->mux, window->id, &rect) || !connect_window(window))
        return;
    const struct picture *picture = pane_client_picture(window->client);
    int rows = MAX(rect.rows - 1, 1);
    if (rect.cols != window->cols || rows != window->rows ||
        (insist && (rect.cols != picture->cols || rows != picture->rows)))
        pane_client_resize_cells(window->client, rect.cols, rows,
                                 window->mux->view.app->tty.cell_size);
    window->cols = rect.cols;
    window->rows = rows;
}

static bool receives_typing(const struct window *window, const struct window *typed_in)
{
    return window == typed_in || (typed_in->broadcast && window->broadcast &&
                                  mux_place(window->mux, window->id, &(struct layout_rect){0}));
}

size_t mux_broadcast_count(const struct app *app)
{
    const struct mux *mux = mux_of(app);
    const struct window *focused = window_focused(mux);
    size_t count = 0;
    for (size_t i = 0; focused && i < mux->window_count; i++)
        count += receives_typing(mux->windows[i], focused);
    return count > 1 ? count : 0;
}

void window_viewport(struct window *window, enum viewport_command command, int col, int row,
                     const char *text)
{
    if (!connect_window(window))
        return;
    pane_client_viewport(window->client, command, col, row, text);
    window->browsing = command != VIEWPORT_LEAVE;
    window->copying = command == VIEWPORT_COPY_MODE || (window->copying && window->browsing);
}

void window_type(struct window *window, const struct input_event *event)
{
    pass_colours_on(window->mux);
    for (size_t i = 0; i < window->mux->window_count; i++) {
        struct window *target = window->mux->windows[i];
        if (!receives_typing(target, window))
            continue;
        fit_window(target, true);
        attention_given(target);
        if (target->browsing)
            window_viewport(target, VIEWPORT_LEAVE, 0, 0, NULL);
        if (target->client)
            pane_client_input(target->client, event);
    }
}

static void update_window(struct window *window, bool visible, bool focused)
{
    struct app *app = window->mux->view.app;
    window->visible = visible;
    /* As after a reboot. A branch that stops while its pane is known here stays stopped. */
    if (visible && !window->ever_visible && window_pane(window)->info.status == PANE_STOPPED)
        dialog_request(app, "branch.start", PACK(branch_request, window_place(window)), NULL);
    window->ever_visible |= visible;
    if (visible)
        fit_window(window, false);
    else
        window->cols = 0;
    if (visible && window->client)
        pane_client_next(window->client);
    if (window->client && focused != window->focused)
        pane_client_input(window->client, &(struct input_event){INPUT_FOCUS, .focused = focused});
    if (focused && !window->focused)
        attention_given(window);
    window->focused = focused && window->client;
    if (focused)
        window->last_focused = uv_now(&app->loop);
    if (visible && window->unseen && window->mux->terminal_focused) {
        window->unseen = false;
        app_call(app, "pane.seen", PACK(pane_request, window->id), NULL, NULL);
    }
}

/* Lends the user's terminal the modes of the pane that is typed into. */
static void wish_for(struct app *app, const struct window *window)
{
    struct tty_wishes wishes = {.all_keys = keyboard_prefixed(app)};
    if (window && window->client) {
        const struct picture *picture = pane_client_picture(window->client);
        wishes.keypad = picture->keypad;
        wishes.cursor_colour = picture->palette.colours[PALETTE_CURSOR];
    }
    tty_wish(&app->tty, wishes);
}

void mux_update_visibility(struct app *app, bool visible)
{
    struct mux *mux = mux_of(app);
    const struct window *focus =
        app_top(app) == app->mux && mux->terminal_focused ? window_focused(mux) : NULL;
    bool motion = false;
    tty_measure_cells(&app->tty);
    pass_colours_on(mux);
    for (size_t i = 0; i < mux->window_count; i++) {
        struct window *window = mux->windows[i];
        if (app->tty.cell_size_changed)
            window->cols = 0;
        update_window(window, visible && mux_place(mux, window->id, &(struct layout_rect){0}),
                      focus && window->id == focus->id);
        motion |= window->visible && window->client &&
                  pane_client_picture(window->client)->mouse_tracking == TRACK_MOTION;
    }
    const char *modes = motion ? "\033[?1003h" : "\033[?1003l\033[?1002h";
    if (motion != mux->reports_motion && app->tty.abilities.modern)
        tty_write(modes, strlen(modes));
    mux->reports_motion = motion;
    app->tty.cell_size_changed = false;
    wish_for(app, app_top(app) == app->mux ? window_focused(mux) : NULL);
}

static void remove_window(struct mux *mux, size_t index)
{
    pane_client_free(mux->windows[index]->client);
    free(mux->windows[index]);
    ARRAY_REMOVE(mux->windows, mux->window_count, index);
}

void windows_update(struct mux *mux)
{
    for (size_t i = mux->window_count; i-- > 0;)
        if (!window_pane(mux->windows[i])->json)
            remove_window(mux, i);
    EACH (pane, mux->view.app->state.panes, mux->view.app->state.pane_count) {
        struct window *window = window_find(mux, pane->info.id);
        if (!window) {
            window = ARRAY_PUSH(mux->windows, mux->window_count) = mem_alloc(sizeof *window);
            *window = (struct window){mux, pane->info.id};
            if (mux->started) /* its program is about to ask */
                tell_colours(window);
        }
        attention_update(window, pane);
    }
}

void windows_free(struct mux *mux)
{
    while (mux->window_count)
        remove_window(mux, 0);
    free(mux->windows);
}
