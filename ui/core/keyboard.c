#include "ui/core/keyboard.h"

#include "base/loop.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { CHOICES_MS = 600, REPEAT_MS = 500, HOLD_MS = 2000, WHEEL_LINES = 3 };

enum prefix_state { PREFIX_NONE, PREFIX_PRESSED, PREFIX_EXPLAINED, PREFIX_REPEATING };

struct keyboard {
    struct app *app;
    int fd;
    uv_poll_t *watch;
    struct input *input;
    uv_timer_t *flush_timer, *prefix_timer, *hold_timer;
    enum prefix_state prefix;
    struct key last_key;
    bool held;
    struct input_event *waiting; /* each owns its paste */
    size_t waiting_count;
};

static void on_prefix_timer(uv_timer_t *timer)
{
    struct keyboard *keyboard = timer->data;
    keyboard->prefix = keyboard->prefix == PREFIX_PRESSED ? PREFIX_EXPLAINED : PREFIX_NONE;
    app_redraw(keyboard->app);
}

static void press_prefix(struct view *view, int argument UNUSED)
{
    struct keyboard *keyboard = view->app->keyboard;
    keyboard->prefix = PREFIX_PRESSED;
    if (view->ops->prefixed)
        view->ops->prefixed(view);
    uv_timer_start(keyboard->prefix_timer, on_prefix_timer, CHOICES_MS, 0);
}

const struct context root_context = {
    "root", "Everywhere",
    (const struct action[]){{"prefix", "the prefix for tabs and panes", press_prefix}, {0}}};

void keyboard_contexts(struct app *app, const struct context *contexts[VIEW_MAX_CONTEXTS + 1])
{
    struct view *view = app_top(app);
    memset(contexts, 0, (VIEW_MAX_CONTEXTS + 1) * sizeof *contexts);
    if (view->ops->contexts) {
        view->ops->contexts(view, contexts);
        return;
    }
    contexts[view->ops->back_first] = view->ops->keys;
    contexts[!view->ops->back_first] = &close_context;
    contexts[2] = &list_context;
    contexts[3] = context_find("global");
}

static const struct action *bound(const struct app *app, const struct context *context,
                                  struct key key)
{
    const char *name = keymap_action(app->keymap, context->name, key);
    for (const struct action *action = context->actions; name && action->name; action++)
        if (text_equal(action->name, name))
            return action;
    return NULL;
}

static void run(struct app *app, const struct action *action)
{
    action->run(app_top(app), action->argument);
    app_redraw(app);
}

/* Returns whether the key was for the prefix. */
static bool after_prefix(struct keyboard *keyboard, struct key key)
{
    struct app *app = keyboard->app;
    bool repeating = keyboard->prefix == PREFIX_REPEATING;
    const struct action *action = bound(app, context_find("prefix"), key);
    keyboard->prefix = PREFIX_NONE;
    uv_timer_stop(keyboard->prefix_timer);
    app_redraw(app);
    if (action && action->flags & ACTION_REPEATS) {
        keyboard->prefix = PREFIX_REPEATING;
        uv_timer_start(keyboard->prefix_timer, on_prefix_timer, REPEAT_MS, 0);
    } else if (repeating) {
        return false;
    }
    if (action)
        run(app, action);
    return true;
}

static bool on_key(struct keyboard *keyboard, struct key key)
{
    struct app *app = keyboard->app;
    keyboard->last_key = key;
    if (keyboard->prefix && after_prefix(keyboard, key))
        return true;
    const struct context *contexts[VIEW_MAX_CONTEXTS + 1];
    keyboard_contexts(app, contexts);
    const struct action *action = NULL;
    for (size_t i = 0; contexts[i] && !action; i++)
        action = bound(app, contexts[i], key);
    action = action ? action : bound(app, &root_context, key);
    if (action)
        run(app, action);
    return action;
}

/* Returns whether the top view should still get it. */
static bool on_mouse(struct app *app, struct mouse *mouse)
{
    struct view *view = app_top(app);
    if (mouse->row == 0 && mouse->action == MOUSE_PRESS && mouse->button == MOUSE_LEFT) {
        app->click_tab_bar(app, mouse->col);
        return false;
    }
    mouse->col -= view->col;
    mouse->row -= view->row;
    if (!view->ops->move || (mouse->button != MOUSE_WHEEL_UP && mouse->button != MOUSE_WHEEL_DOWN))
        return true;
    for (int i = 0; i < WHEEL_LINES; i++)
        view->ops->move(view, mouse->button == MOUSE_WHEEL_UP ? MOTION_UP : MOTION_DOWN);
    return false;
}

static void dispatch(struct keyboard *keyboard, struct input_event event)
{
    struct app *app = keyboard->app;
    bool for_panes = event.kind == INPUT_FOCUS;
    app->suspended = false;
    if (event.kind == INPUT_PASTE && keyboard->prefix) {
        keyboard->prefix = PREFIX_NONE;
        app_redraw(app);
    }
    if (!for_panes && app_top(app) != app->mux)
        app_redraw(app);
    if ((event.kind == INPUT_KEY && on_key(keyboard, event.key)) ||
        (event.kind == INPUT_MOUSE && !on_mouse(app, &event.mouse)))
        return;
    struct view *view = for_panes ? app->mux : app_top(app);
    if (view->ops->input)
        view->ops->input(view, &event);
}

static void on_event(void *user, const struct input_event *event)
{
    struct keyboard *keyboard = user;
    if (tty_hear(&keyboard->app->tty, event)) {
        /* Drawing passes it on to the panes. The first frame waits for the server's state. */
        if (keyboard->app->state_time)
            app_redraw(keyboard->app);
        return;
    }
    if (!keyboard->held && !keyboard->waiting_count) {
        dispatch(keyboard, *event);
        return;
    }
    struct buf paste = {0};
    buf_add(&paste, event->paste, event->paste_length);
    struct input_event *kept = &ARRAY_PUSH(keyboard->waiting, keyboard->waiting_count);
    *kept = *event;
    kept->paste = buf_take(&paste);
}

static void on_hold_over(uv_timer_t *timer)
{
    struct keyboard *keyboard = timer->data;
    keyboard->held = false;
    while (!keyboard->held && keyboard->waiting_count) {
        struct input_event event = keyboard->waiting[0];
        ARRAY_REMOVE(keyboard->waiting, keyboard->waiting_count, 0);
        dispatch(keyboard, event);
        free((char *)event.paste);
    }
}

void keyboard_hold(struct app *app)
{
    app->keyboard->held = true;
    uv_timer_start(app->keyboard->hold_timer, on_hold_over, HOLD_MS, 0);
}

void keyboard_release(struct app *app)
{
    uv_timer_start(app->keyboard->hold_timer, on_hold_over, 0, 0);
}

static void on_flush_due(uv_timer_t *timer)
{
    input_flush(((struct keyboard *)timer->data)->input);
}

static void on_readable(uv_poll_t *watch, int status, int events UNUSED)
{
    struct keyboard *keyboard = watch->data;
    char bytes[16384];
    ssize_t got = read(keyboard->fd, bytes, sizeof bytes);
    if (status < 0 || got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) {
        uv_poll_stop(watch);
        app_quit(keyboard->app, 128 + SIGHUP);
        return;
    }
    input_feed(keyboard->input, bytes, MAX(got, 0));
    uv_timer_stop(keyboard->flush_timer);
    uv_update_time(watch->loop);
    if (input_patience(keyboard->input) >= 0)
        uv_timer_start(keyboard->flush_timer, on_flush_due, input_patience(keyboard->input), 0);
}

struct keyboard *keyboard_new(struct app *app)
{
    struct keyboard *keyboard = mem_alloc(sizeof *keyboard);
    /* Opened anew: libuv makes it non-blocking, which the user's shell must not inherit. */
    int fd = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        fd = open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC | O_NOCTTY);
    *keyboard = (struct keyboard){app,
                                  fd >= 0 ? fd : dup(STDIN_FILENO),
                                  .input = input_new(on_event, keyboard),
                                  .flush_timer = loop_timer(&app->loop, keyboard),
                                  .prefix_timer = loop_timer(&app->loop, keyboard),
                                  .hold_timer = loop_timer(&app->loop, keyboard)};
    keyboard->watch = loop_watch(&app->loop, keyboard->fd, on_readable, keyboard);
    return keyboard;
}

void keyboard_free(struct keyboard *keyboard)
{
    loop_drop(keyboard->watch);
    loop_drop(keyboard->flush_timer);
    loop_drop(keyboard->prefix_timer);
    loop_drop(keyboard->hold_timer);
    close(keyboard->fd);
    input_free(keyboard->input);
    for (size_t i = 0; i < keyboard->waiting_count; i++)
        free((char *)keyboard->waiting[i].paste);
    free(keyboard->waiting);
    free(keyboard);
}

bool keyboard_prefixed(const struct app *app)
{
    return app->keyboard->prefix == PREFIX_PRESSED || app->keyboard->prefix == PREFIX_EXPLAINED;
}

struct key keyboard_last_key(const struct app *app)
{
    return app->keyboard->last_key;
}

bool keyboard_shows_choices(const struct app *app)
{
    return app->keyboard->prefix == PREFIX_EXPLAINED;
}
