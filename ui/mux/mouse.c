/* The mouse over panes. A program that asks for it gets it, unless Shift is held. */
#include "ui/mux/internal.h"

enum { WHEEL_LINES = 3, MULTI_CLICK_MS = 400 };

/* The same event, from the corner of the pane's own screen. */
static struct mouse within(const struct window *window, struct mouse mouse)
{
    struct layout_rect rect;
    mux_place(window->mux, window->id, &rect);
    mouse.col -= rect.col;
    mouse.row +=
        screen_picture_top(pane_client_picture(window->client), rect.rows - 1) - rect.row - 1;
    return mouse;
}

static bool wants_mouse(const struct window *window, const struct mouse *mouse)
{
    const struct picture *picture = pane_client_picture(window->client);
    return picture->mouse_tracking && !picture->scrolled && !window->copying &&
           !(mouse->mods & KEYMOD_SHIFT);
}

static void pass_on(const struct window *window, struct mouse mouse)
{
    const struct picture *picture = pane_client_picture(window->client);
    mouse.col = CLAMP(mouse.col, 0, picture->cols - 1);
    mouse.row = CLAMP(mouse.row, 0, picture->rows - 1);
    pane_client_input(window->client, &(struct input_event){INPUT_MOUSE, .mouse = mouse});
}

/* A full-screen program has no history, and takes arrow keys instead. */
static void scroll(struct window *window, bool up)
{
    if (!pane_client_picture(window->client)->alternate || window->copying) {
        window_viewport(window, VIEWPORT_SCROLL, 0, up ? -WHEEL_LINES : WHEEL_LINES, NULL);
        return;
    }
    for (int i = 0; i < WHEEL_LINES; i++)
        pane_client_input(window->client, &(struct input_event){
                                              INPUT_KEY, .key = {up ? KEYCODE_UP : KEYCODE_DOWN}});
}

static void begin_selection(struct window *window, const struct mouse *mouse)
{
    static const enum viewport_command commands[] = {VIEWPORT_POINT, VIEWPORT_POINT_WORD,
                                                     VIEWPORT_POINT_LINE};
    struct drag *drag = &window->mux->drag;
    uint64_t now = uv_now(&window->mux->view.app->loop);
    bool again = drag->pane == window->id && drag->col == mouse->col && drag->row == mouse->row &&
                 now - drag->time < MULTI_CLICK_MS;
    *drag = (struct drag){
        DRAG_SELECTION,    .pane = window->id, .clicks = again ? (drag->clicks + 1) % 3 : 0,
        .col = mouse->col, .row = mouse->row,  .time = now};
    window_viewport(window, commands[drag->clicks], mouse->col, mouse->row, NULL);
}

static void continue_drag(struct mux *mux, const struct mouse *mouse)
{
    struct drag *drag = &mux->drag;
    struct window *window = window_find(mux, drag->pane);
    bool released = mouse->action == MOUSE_RELEASE;
    if (drag->kind == DRAG_BORDER) {
        if (!released)
            layout_drag(tabs_current(&mux->tabs)->layout, mux_area(mux), drag->border, mouse->col,
                        mouse->row);
        mux_save(mux);
    } else if (window && window->client) {
        struct mouse local = within(window, *mouse);
        if (drag->kind == DRAG_PROGRAM)
            pass_on(window, local);
        else if (!released)
            window_viewport(window, VIEWPORT_DRAG, local.col, local.row, NULL);
        else if (drag->moved || drag->clicks)
            copy_selection(window, false);
    }
    drag->moved = true;
    if (released)
        drag->kind = DRAG_NONE;
}

static struct window *window_at(const struct mux *mux, const struct mouse *mouse)
{
    for (size_t i = 0; i < mux->window_count; i++) {
        struct layout_rect rect;
        if (mux_place(mux, mux->windows[i]->id, &rect) && mouse->col >= rect.col &&
            mouse->col < rect.col + rect.cols && mouse->row >= rect.row &&
            mouse->row < rect.row + rect.rows)
            return mux->windows[i];
    }
    return NULL;
}

void mouse_handle(struct mux *mux, const struct mouse *mouse)
{
    struct tab *tab = tabs_current(&mux->tabs);
    if (!tab)
        return;
    if (mux->drag.kind && mouse->action != MOUSE_PRESS) {
        continue_drag(mux, mouse);
        return;
    }
    struct window *window = window_at(mux, mouse);
    bool click = mouse->action == MOUSE_PRESS && mouse->button < MOUSE_NO_BUTTON;
    if (click && window) {
        tab_focus(tab, window->id);
        mux_save(mux);
    }
    if (click && !tab->zoomed &&
        layout_border_at(tab->layout, mux_area(mux), mouse->col, mouse->row, &mux->drag.border)) {
        mux->drag.kind = DRAG_BORDER;
        return;
    }
    if (!window || !window->client)
        return;
    struct mouse local = within(window, *mouse);
    if (local.row < 0)
        return;
    if (wants_mouse(window, mouse)) {
        pass_on(window, local);
        if (click)
            mux->drag = (struct drag){DRAG_PROGRAM, .pane = window->id};
    } else if (mouse->button == MOUSE_WHEEL_UP || mouse->button == MOUSE_WHEEL_DOWN) {
        scroll(window, mouse->button == MOUSE_WHEEL_UP);
    } else if (click && mouse->button == MOUSE_LEFT) {
        begin_selection(window, &local);
    }
}
