/* The dashboard's side of the control socket: its copy of the state, and its requests. */
#include "ui/core/app.h"

#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "control/launch.h"
#include "notify/way.h"
#include "ui/core/desktop.h"
#include "ui/core/keyboard.h"

/* Long enough for `coppice server stop` to be followed by an upgrade's first command. */
enum { RECONNECT_MS = 700, KEPT_SAMPLES = 600, ROW_SAMPLES = 32 };

static void take_state(struct app *app, json_t *state)
{
    struct listings old = app->state; /* views point into it until they are told */
    app->state = listings_read(state);
    app->state_time = uv_now(&app->loop);
    app->mux->ops->changed(app->mux);
    app->dashboard->ops->changed(app->dashboard);
    for (size_t i = app->depth; i-- > 1;)
        if (i < app->depth && app->stack[i]->ops->changed)
            app->stack[i]->ops->changed(app->stack[i]);
    listing_release(&old);
    app_redraw(app);
}

static void take_usage(struct app *app, json_t *latest)
{
    json_t *all = json_object();
    EACH_MEMBER (id, fresh, latest) {
        json_t *samples = json_object_get(app->usage, id);
        if (samples)
            json_array_extend(samples, fresh);
        if (json_array_size(samples) > KEPT_SAMPLES)
            json_array_remove(samples, 0);
        json_object_set(all, id, samples ? samples : fresh);
    }
    json_decref(app->usage);
    app->usage = all;
    app_redraw(app);
}

static void on_recalled(void *user, json_t *result, const struct error *error UNUSED)
{
    json_object_update(((struct app *)user)->usage, json_object_get(result, "usage"));
}

void app_recall_usage(struct app *app, const char *id)
{
    if (!app->control || text_equal(id, app->recalled))
        return;
    mem_replace(&app->recalled, id);
    control_call(app->control, "usage", PACK(usage_request, .id = id), on_recalled, NULL, app);
}

void app_recall_all_usage(struct app *app)
{
    if (app->control)
        control_call(app->control, "usage", NULL, on_recalled, NULL, app);
}

static void on_entered(void *user, json_t *result, const struct error *error)
{
    if (!error)
        take_state(user, json_object_get(result, "state"));
}

void app_enter_folder(struct app *app, const char *folder)
{
    if (text_equal(folder, app->folder))
        return;
    mem_replace(&app->folder, folder);
    if (app->control)
        control_call(app->control, "subscribe", PACK(usage_request, app->folder, .samples = 1),
                     on_entered, NULL, app);
}

static void take_notice(struct app *app, const json_t *data)
{
    PARSED(user_notice, notice, data);
    app_say(app, ROLE_WARNING, "%s: %s", notice.place, notice.text);
    if (notify_way(app->paths) == NOTIFY_TERMINAL)
        desktop_notify(app, notice.place, notice.text);
}

static void on_event(void *user, const char *name, json_t *data)
{
    if (text_equal(name, "state"))
        take_state(user, data);
    else if (text_equal(name, "usage"))
        take_usage(user, data);
    else if (text_equal(name, "notice"))
        take_notice(user, data);
}

static void on_config_checked(void *user, json_t *result, const struct error *error UNUSED)
{
    const char *warning = json_string_value(json_array_get(json_object_get(result, "warnings"), 0));
    if (warning)
        app_say(user, ROLE_WARNING, "%s", basename(warning));
}

void app_check_config(struct app *app)
{
    app->config_unchecked = !app->control;
    if (app->control)
        control_call(app->control, "config.check", NULL, on_config_checked, NULL, app);
}

static void on_subscribed(void *user, json_t *result, const struct error *error)
{
    struct app *app = user;
    if (error) {
        app_say(app, ROLE_BAD, "%s", error->message);
    } else {
        json_object_clear(app->usage);
        mem_replace(&app->recalled, NULL);
        take_usage(app, json_object_get(result, "usage"));
        take_state(app, json_object_get(result, "state"));
        if (app->config_unchecked)
            app_check_config(app);
        /* These are as much to read as the state, so the first frame does not wait for them. */
        control_call(app->control, "usage", PACK(usage_request, .samples = ROW_SAMPLES),
                     on_recalled, NULL, app);
    }
    keyboard_release(app);
}

static void on_reconnect_due(uv_timer_t *timer)
{
    app_connect(timer->data);
}

static void on_lost(void *user)
{
    struct app *app = user;
    control_free(app->control);
    app->control = NULL;
    json_array_clear(app->questions);
    loop_soon(app->reconnect, on_reconnect_due, RECONNECT_MS);
}

static void on_heard(void *user)
{
    app_redraw(user);
}

static void on_asked(void *user, json_t *question)
{
    struct app *app = user;
    app->take_question(app, question);
}

void app_connect(struct app *app)
{
    static const struct control_events events = {on_event, on_lost, on_heard, on_asked};
    AUTO_ERROR struct error error = {0};
    int fd = app->control ? -1 : launch_connect(app->paths, true, &error);
    if (error.message) {
        app_say(app, ROLE_BAD, "%s", error.message);
        loop_soon(app->reconnect, on_reconnect_due, 5 * RECONNECT_MS);
    }
    if (fd < 0)
        return;
    app->control = control_new(&app->loop, fd, &events, app);
    keyboard_hold(app);
    control_call(app->control, "subscribe", PACK(usage_request, app->folder, .samples = 1),
                 on_subscribed, NULL, app);
}

void app_call(struct app *app, const char *op, json_t *args, control_done_fn *done, void *user)
{
    app_connect(app);
    if (app->control) {
        control_call(app->control, op, args, done, NULL, user);
        return;
    }
    json_decref(args);
    AUTO_ERROR struct error error = {0};
    error_set(&error, "Run `coppice doctor`.", "the server is not running");
    if (done)
        done(user, NULL, &error);
}

const struct job_listing *app_job_for(const struct app *app, const char *subject)
{
    EACH (job, app->state.jobs, app->state.job_count)
        if (job->status < JOB_DONE && (!subject || text_equal(job->subject, subject)))
            return job;
    return NULL;
}
