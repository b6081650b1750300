#include "ui/core/app.h"

#include "ui/core/keyboard.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MESSAGE_MS = 4000 };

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

void *view_embed(struct app *app, const struct view_ops *ops, size_t size)
{
    struct view *view = mem_alloc(size);
    *view = (struct view){ops, app, .embedded = true};
    return view;
}

bool view_is_on_top(const struct view *view)
{
    return app_top(view->app) == (view->embedded ? view->app->dashboard : view);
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

void view_free(struct view *view)
{
    if (view->ops->free)
        view->ops->free(view);
    free(view);
}

void view_free_closed(struct app *app)
{
    while (app->closed_count) {
        struct view *view = app->closed[--app->closed_count];
        control_forget(app->control, view); /* its timer may have asked again since it closed */
        view_free(view);
    }
}

void app_show(struct app *app, struct view *bottom)
{
    while (app->depth > 1)
        view_close(app_top(app));
    app->stack[0] = bottom;
    app_redraw(app);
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
    BUF_ADD_FORMATTED(&text, format);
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

void app_leave(struct view *view, int argument UNUSED)
{
    app_quit(view->app, 0);
}
