/* Accepting one attempt at a task, and destroying the others. */
#include "ui/task/task.h"

#include "base/record.h"
#include "base/text.h"
#include "client/verdict.h"
#include "review/archive.h"
#include "ui/review/question.h"
#include "ui/review/review.h"

/* It goes on even if the user has left the view that asked. */
struct choice {
    struct app *app;
    json_t *data; /* the arguments of "review.accept", with "others" */
};

void task_attempts(const struct app *app, const char *task, const char *spared, struct strv *names)
{
    size_t i;
    const json_t *branch;
    json_array_foreach (json_object_get(app->state, "branches"), i, branch)
        if (task && text_equal(record_text(json_object_get(branch, "task"), "name"), task) &&
            !text_equal(record_text(branch, "name"), spared))
            strv_add(names, record_text(branch, "name"));
}

static void on_confirmed(struct app *app, json_t *data, const char *answer);

static void on_accepted(void *user, json_t *result, const struct error *error)
{
    AUTO_FREE struct choice *choice = user;
    json_auto_t *data = choice->data;
    if (error) {
        dialog_error(choice->app, error);
    } else if (record_bool(result, "confirm")) {
        json_object_update_new(data, json_pack("{sb sO?}", "allow_flagged", true, "states",
                                               json_object_get(result, "states")));
        question_flags(choice->app, json_object_get(result, "flagged"), on_confirmed,
                       json_incref(data));
    } else {
        review_tell_accepted(choice->app, result);
        size_t i;
        json_t *name;
        json_array_foreach (json_object_get(data, "others"), i, name)
            app_request(choice->app, "branch.destroy", json_pack("{sO}", "branch", name), NULL);
    }
}

static void on_confirmed(struct app *app, json_t *data, const char *answer UNUSED)
{
    struct choice *choice = mem_alloc(sizeof *choice);
    *choice = (struct choice){app, json_incref(data)};
    app_call(app, "review.accept", json_incref(data), on_accepted, choice);
}

static void on_squashed(struct app *app, json_t *data, const char *answer)
{
    json_object_set_new(data, "how", json_string("squash"));
    on_confirmed(app, data, answer);
}

void task_choose(struct app *app, const char *name)
{
    task_choose_shown(app, name, NULL);
}

void task_choose_shown(struct app *app, const char *name, json_t *states)
{
    const json_t *branch = app_named(app, "branches", name);
    const json_t *task = json_object_get(branch, "task");
    if (!task) {
        app_say(app, ROLE_WARNING, "%s is not an attempt at a task", name);
        return;
    }
    AUTO_STRV struct strv others = {0};
    task_attempts(app, record_text(task, "name"), name, &others);
    AUTO_FREE char *listed = strv_join(&others, ", ");
    AUTO_BUF struct buf text = {0};
    buf_printf(&text, "Take the work of %s into %s", name,
               record_text_or(json_array_get(json_object_get(branch, "repos"), 0), "checkout",
                              "its checkout"));
    if (others.count)
        buf_printf(&text, ", and destroy %s? Their work stays on the host for %d days.", listed,
                   ARCHIVE_DAYS);
    else
        buf_add_text(&text, "?");
    struct simple *question =
        dialog_ask(app, "Accept", text.data, (struct reply){"yes", on_confirmed},
                   (struct reply){"yes, as one commit", on_squashed},
                   json_pack("{ss sO* so}", "branch", name, "states", states, "others",
                             record_pack_list(strv_list(&others))));
    if (!text_equal(record_text(task, "state"), "done"))
        strv_add(dialog_lines(question, NULL), "Its agent is not done.");
    AUTO_FREE char *warning = verdict_warning(json_object_get(app->state, "branches"), name);
    if (warning)
        strv_add(dialog_lines(question, NULL), warning);
}
