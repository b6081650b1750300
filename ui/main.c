#include "ui/main.h"

#include "base/loop.h"
#include "control/launch.h"
#include "ui/attempts/attempts.h"
#include "ui/bars.h"
#include "ui/core/keyboard.h"
#include "ui/dashboard/dashboard.h"
#include "ui/help/help.h"
#include "ui/jobs/asking.h"
#include "ui/jobs/jobs.h"
#include "ui/mux/mux.h"
#include "ui/network/network.h"
#include "ui/network/parked.h"
#include "ui/ports/ports.h"
#include "ui/processes/processes.h"
#include "ui/review/review.h"
#include "ui/timeline/timeline.h"
#include "ui/widgets/dialog.h"
#include "ui/widgets/form.h"
#include "ui/widgets/pager.h"

#include <signal.h>
#include <unistd.h>

enum { ANIMATION_MS = 250 };

/* clang-format off */
const struct context *const ui_contexts[] = {
    &root_context, &global_context, &close_context, &list_context, &form_context, &confirm_context,
    &edit_context, &pager_context, &dashboard_context, &branches_context, &welcome_context,
    &jobs_context, &prefix_context, &pane_context, &ended_context, &copy_context, &copy_vi_context,
    &copy_emacs_context, &templates_context, &tools_context, &work_context, &review_context,
    &attempts_context, &prose_context, &egress_context, &network_context, &parked_context, &access_context,
    &ports_context, &timeline_context, &overview_context, &group_context, &typing_context, &processes_context, NULL};
/* clang-format on */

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
    if (keyboard_shows_choices(app))
        bars_draw_choices(app, &prefix_context);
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
        view_free_closed(app);
        draw(app);
        if (app_job_for(app, NULL))
            loop_soon(app->animation, on_animation, ANIMATION_MS);
    }
    app->needs_painting = false;
    AUTO_BUF struct buf bytes = {0};
    screen_paint(app->screen, &bytes);
    tty_write(bytes.data, bytes.length);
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
    app->asking_timer = loop_timer(&app->loop, app);
    app->questions = json_array();
    app->take_question = asking_take;
    for (size_t i = 0; i < COUNT(numbers); i++)
        app->signals[i] = loop_signal(&app->loop, numbers[i], on_signal, app);
    uv_prepare_init(&app->loop, &app->before_waiting);
    app->before_waiting.data = app;
    uv_prepare_start(&app->before_waiting, before_waiting);
    app->screen = screen_new(app->tty.abilities, &app->theme);
    app->keyboard = keyboard_new(app);
    app->click_tab_bar = bars_click;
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
    view_free_closed(app);
    view_free(app->mux);
    view_free(app->dashboard);
    control_free(app->control);
    keyboard_free(app->keyboard);
    screen_free(app->screen);
    keymap_free(app->keymap);
    loop_drop(app->message_timer);
    loop_drop(app->animation);
    loop_drop(app->reconnect);
    loop_drop(app->asking_timer);
    json_decref(app->questions);
    for (size_t i = 0; i < COUNT(app->signals); i++)
        loop_drop(app->signals[i]);
    uv_close((uv_handle_t *)&app->before_waiting, NULL);
    loop_close(&app->loop);
    listings_free(&app->state);
    json_decref(app->usage);
    free(app->recalled);
    void *owned[] = {app->folder, app->theme_name, app->keymap_name,
                     app->stack,  app->closed,     app->message};
    for (size_t i = 0; i < COUNT(owned); i++)
        free(owned[i]);
    tty_close(&app->tty);
}

int ui_main(const struct paths *paths, const struct app_attach *attach, struct error *error)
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
