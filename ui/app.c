#include "ui/app.h"

#include "base/loop.h"
#include "control/launch.h"
#include "ui/bars.h"
#include "ui/dashboard.h"
#include "ui/dialog.h"
#include "ui/keyboard.h"
#include "ui/mux/mux.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MESSAGE_MS = 4000, ANIMATION_MS = 250 };

struct view *app_top(const struct app *app)
{
    return app->stack[app->depth - 1];
}

void app_redraw(struct app *app)
{
    app->needs_drawing = true;
}

void app_repaint(struct app *app)
{
    app->needs_painting = true;
}

void app_refresh(struct app *app)
{
    tty_size(&app->cols, &app->rows);
    screen_resize(app->screen, app->cols, app->rows);
    app_redraw(app);
}

void *view_push(struct app *app, const struct view_ops *ops, size_t size)
{
    struct view *view = mem_alloc(size);
    *view = (struct view){ops, app};
    ARRAY_PUSH(app->stack, app->depth) = view;
    app_redraw(app);
    return view;
}

void view_close(struct view *view)
{
    struct app *app = view->app;
    for (size_t i = app->depth; i-- > 1;) {
        if (app->stack[i] == view) {
            ARRAY_REMOVE(app->stack, app->depth, i);
            ARRAY_PUSH(app->closed, app->closed_count) = view;
            control_forget(app->control, view);
            app_redraw(app);
        }
    }
}

static void free_view(struct view *view)
{
    if (view->ops->free)
        view->ops->free(view);
    free(view);
}

static void free_closed(struct app *app)
{
    while (app->closed_count) {
        struct view *view = app->closed[--app->closed_count];
        control_forget(app->control, view); /* its timer may have asked again since it closed */
        free_view(view);
    }
}

void app_show(struct app *app, struct view *bottom)
{
    while (app->depth > 1)
        view_close(app_top(app));
    app->stack[0] = bottom;
    app_redraw(app);
}

static void draw_view(struct app *app, struct view *view)
{
    view->cols = app->cols;
    view->rows = app->rows - (view == app->mux ? 1 : 2);
    int room = view->rows;
    if (view->ops->size)
        view->ops->size(view, &view->cols, &view->rows);
    view->cols = CLAMP(view->cols, 1, app->cols);
    view->rows = CLAMP(view->rows, 1, room);
    view->col = (app->cols - view->cols) / 2;
    view->row = 1 + MAX(0, room - view->rows) / 3;
    view->ops->draw(view, screen_sheet(app->screen, view->col, view->row, view->cols, view->rows));
}

static void draw(struct app *app)
{
    size_t first = app->depth - 1;
    while (first > 0 && app->stack[first]->ops->size)
        first--;
    screen_begin(app->screen);
    struct canvas whole = screen_sheet(app->screen, 0, 0, app->cols, app->rows);
    mux_update_visibility(app, app->stack[first] == app->mux);
    bars_draw_top(app, draw_line(whole, 0));
    bars_draw_hints(app, draw_line(whole, app->rows - 1));
    for (size_t i = first; i < app->depth; i++)
        draw_view(app, app->stack[i]);
    keyboard_draw_choices(app);
}

static void on_animation(uv_timer_t *timer)
{
    app_redraw(timer->data);
}

static void before_waiting(uv_prepare_t *prepare)
{
    struct app *app = prepare->data;
    if (!app->needs_drawing && !app->needs_painting)
        return;
    if (app->needs_drawing) {
        app->needs_drawing = false;
        free_closed(app);
        draw(app);
        if (app_job_for(app, NULL))
            loop_soon(app->animation, on_animation, ANIMATION_MS);
    }
    app->needs_painting = false;
    AUTO_BUF struct buf bytes = {0};
    screen_paint(app->screen, &bytes);
    tty_write(bytes.data, bytes.length);
}

static void on_message_expired(uv_timer_t *timer)
{
    struct app *app = timer->data;
    mem_replace(&app->message, NULL);
    app_redraw(app);
}

void app_say(struct app *app, enum role role, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    free(app->message);
    app->message = buf_take(&text);
    app->message_role = role;
    uv_timer_start(app->message_timer, on_message_expired, MESSAGE_MS, 0);
    app_redraw(app);
}

void app_quit(struct app *app, int status)
{
    app->exit_status = status;
    keyboard_hold(app);
    uv_stop(&app->loop);
}

int app_run_outside(struct app *app, const char *const *argv)
{
    tty_leave(&app->tty);
    app->suspended = true;
    pid_t pid;
    int status = -1;
    if (posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)argv, environ) == 0)
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    tty_enter(&app->tty);
    uv_update_time(&app->loop);
    app_refresh(app);
    return status >= 0 && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void on_signal(uv_signal_t *signal, int number)
{
    struct app *app = signal->data;
    bool was_for_outsider = app->suspended && (number == SIGINT || number == SIGQUIT);
    if (number == SIGWINCH)
        app_refresh(app);
    else if (!was_for_outsider)
        app_quit(app, 128 + number);
}

static void open_app(struct app *app, const struct app_attach *attach)
{
    static const int numbers[COUNT(app->signals)] = {SIGWINCH, SIGTERM, SIGHUP, SIGINT, SIGQUIT};
    uv_loop_init(&app->loop);
    app->folder = getcwd(NULL, 0);
    app->usage = json_object();
    app->message_timer = loop_timer(&app->loop, app);
    app->animation = loop_timer(&app->loop, app);
    app->reconnect = loop_timer(&app->loop, app);
    for (size_t i = 0; i < COUNT(numbers); i++)
        app->signals[i] = loop_signal(&app->loop, numbers[i], on_signal, app);
    uv_prepare_init(&app->loop, &app->before_waiting);
    app->before_waiting.data = app;
    uv_prepare_start(&app->before_waiting, before_waiting);
    app->screen = screen_new(app->tty.abilities, &app->theme);
    app->keyboard = keyboard_new(app);
    app->dashboard = dashboard_new(app);
    app->mux = mux_new(app, attach);
    ARRAY_PUSH(app->stack, app->depth) = app->dashboard;
    AUTO_ERROR struct error error = {0};
    if (!app_load_settings(app, &error)) {
        app_load_default_settings(app);
        dialog_error(app, &error);
    }
    app_refresh(app);
    app->needs_drawing = false; /* the first frame is the one with the server's state */
    app_connect(app);
}

static void close_app(struct app *app)
{
    app_show(app, app->dashboard);
    free_closed(app);
    free_view(app->mux);
    free_view(app->dashboard);
    control_free(app->control);
    keyboard_free(app->keyboard);
    screen_free(app->screen);
    keymap_free(app->keymap);
    loop_drop(app->message_timer);
    loop_drop(app->animation);
    loop_drop(app->reconnect);
    for (size_t i = 0; i < COUNT(app->signals); i++)
        loop_drop(app->signals[i]);
    uv_close((uv_handle_t *)&app->before_waiting, NULL);
    loop_close(&app->loop);
    json_decref(app->state);
    json_decref(app->usage);
    free(app->recalled);
    void *owned[] = {app->folder, app->theme_name, app->keymap_name,
                     app->stack,  app->closed,     app->message};
    for (size_t i = 0; i < COUNT(owned); i++)
        free(owned[i]);
    tty_close(&app->tty);
}

int app_main(const struct paths *paths, const struct app_attach *attach, struct error *error)
{
    struct app app = {.paths = paths};
    if (!tty_open(&app.tty, error))
        return 1;
    /* A server that cannot start is best explained before the screen is taken over. */
    int probe = launch_connect(paths, true, error);
    if (probe < 0) {
        tty_close(&app.tty);
        return 1;
    }
    close(probe);
    signal(SIGPIPE, SIG_IGN);
    tty_guard(&app.tty);
    open_app(&app, attach);
    tty_enter(&app.tty);
    uv_run(&app.loop, UV_RUN_DEFAULT);
    tty_leave(&app.tty);
    close_app(&app);
    return app.exit_status;
}
