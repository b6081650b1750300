/* The dashboard's keys for the selected branch's work and its life. */
#include "base/record.h"
#include "base/text.h"
#include "ui/dashboard.h"
#include "ui/form.h"
#include "ui/review/question.h"
#include "ui/review/review.h"
#include "ui/task/task.h"

static const char *selected(const struct view *view)
{
    return record_text_or(dashboard_branch(view->app), "name", "");
}

static void diff(struct view *view, int of_system)
{
    (of_system ? review_show_system : review_open)(view->app, selected(view));
}

static void pause_one(struct app *app, const char *name)
{
    bool paused = text_equal(record_text(app_named(app, "branches", name), "status"), "paused");
    app_request(app, paused ? "branch.resume" : "branch.pause", json_pack("{ss}", "branch", name),
                NULL);
}

enum errand { FETCH, PUSH, PAUSE };

static void for_chosen(struct view *view, int which)
{
    static void (*const errands[])(struct app *, const char *) = {review_fetch, review_push,
                                                                  pause_one};
    AUTO_STRV struct strv names = {0};
    dashboard_chosen(view->app, &names);
    for (size_t i = 0; i < names.count; i++)
        errands[which](view->app, names.items[i]);
}

static void on_restart_confirmed(struct app *app, json_t *name, const char *answer UNUSED)
{
    AUTO_FREE char *success = mem_printf("Restarted %s", json_string_value(name));
    app_request(app, "branch.restart", json_pack("{sO}", "branch", name), success);
}

static void restart(struct view *view, int argument UNUSED)
{
    AUTO_FREE char *question =
        mem_printf("End the processes in %s and start it again?", selected(view));
    dialog_confirm(view->app, "Restart", question, on_restart_confirmed,
                   json_string(selected(view)));
}

static void destroy(struct view *view, int argument UNUSED)
{
    AUTO_STRV struct strv names = {0};
    dashboard_chosen(view->app, &names);
    question_destroy(view->app, &names);
}

/* An operation that needs one word from the user. */
static const struct naming {
    const char *title, *op, *branch_key, *word_key, *success, *suffix;
} namings[] = {
    {"Rename it to", "branch.rename", "branch", "name", "Renamed it to", ""},
    {"Name the copy", "branch.create", "from", "name", "Created", "-2"},
    {"Label the checkpoint, or leave this empty", "branch.checkpoint", "branch", "label",
     "Took the checkpoint"},
};
enum { RENAME, COPY, CHECKPOINT };

static void on_named(struct app *app, json_t *data, const char *word)
{
    const struct naming *naming = &namings[record_int(data, "naming")];
    AUTO_FREE char *success = mem_printf("%s %s", naming->success, word);
    app_request(app, naming->op,
                json_pack("{ss ss?}", naming->branch_key, record_text(data, "branch"),
                          naming->word_key, *word ? word : NULL),
                success);
    if (naming->suffix)
        dashboard_select(app, word);
}

static void ask_word(struct view *view, int which)
{
    const struct naming *naming = &namings[which];
    AUTO_FREE char *suggestion =
        naming->suffix ? mem_printf("%s%s", selected(view), naming->suffix) : NULL;
    dialog_prompt(view->app, naming->title, suggestion, on_named,
                  json_pack("{si ss}", "naming", which, "branch", selected(view)));
}

static void on_checkpoint_picked(struct app *app, json_t *name, const char *label)
{
    AUTO_STRV struct strv names = {0};
    strv_add(&names, json_string_value(name));
    AUTO_FREE char *question = mem_printf("End the processes in %s and return all its files to %s?",
                                          names.items[0], label);
    question_loss(app, &names,
                  (struct loss){"Roll back", question, "branch.rollback", "Rolled back",
                                json_pack("{ss}", "label", label)});
}

/* The list may arrive after the user has gone elsewhere, and must not take their keys then. */
static bool may_offer(struct app *app, const json_t *list, const struct error *error,
                      const char *none)
{
    if (error)
        dialog_error(app, error);
    else if (!json_array_size(list))
        app_say(app, ROLE_MUTED, "%s", none);
    return json_array_size(list) && app_top(app) == app->dashboard;
}

static void on_checkpoints(void *app, json_t *result, const struct error *error)
{
    const json_t *list = json_object_get(result, "checkpoints");
    if (!may_offer(app, list, error, "It has no checkpoint"))
        return;
    struct picker *picker = dialog_pick(app, "Roll back to", on_checkpoint_picked,
                                        json_incref(json_object_get(result, "branch")));
    for (size_t i = json_array_size(list); i-- > 0;) {
        const char *label = record_text(json_array_get(list, i), "label");
        picker_add(picker, label, label, record_text(json_array_get(list, i), "created"));
    }
}

static void roll_back(struct view *view, int argument UNUSED)
{
    app_call(view->app, "branch.checkpoints", json_pack("{ss}", "branch", selected(view)),
             on_checkpoints, view->app);
}

static void on_saved_picked(struct app *app, json_t *data UNUSED, const char *name)
{
    review_open(app, name);
}

static void on_saved(void *app, json_t *result, const struct error *error)
{
    json_t *list = json_object_get(result, "saved");
    for (size_t i = json_array_size(list); i-- > 0;)
        if (json_is_false(json_object_get(json_array_get(list, i), "reviewable")))
            json_array_remove(list, i);
    if (!may_offer(app, list, error, "No work is saved from destroyed branches"))
        return;
    struct picker *picker = dialog_pick(app, "Saved work", on_saved_picked, NULL);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        picker_add(picker, record_text(item, "name"), record_text(item, "name"),
                   record_text_or(item, "unfetched", record_text(item, "saved")));
    }
}

static void open_saved(struct view *view, int argument UNUSED)
{
    app_call(view->app, "review.saved", NULL, on_saved, view->app);
}

static const struct context work_context = {
    "work", "The branch's work",
    (const struct action[]){
        {"diff", "review its work", diff, false, ACTION_HINT},
        {"fetch", "fetch its work into the checkout", for_chosen, FETCH, ACTION_HINT},
        {"destroy", "destroy it, saving its work", destroy, 0, ACTION_HINT},
        {"system-diff", "see what it changed outside the repositories", diff, true},
        {"push", "push the checkout's newer commits into it", for_chosen, PUSH},
        {"pause", "pause or resume it", for_chosen, PAUSE},
        {"restart", "restart it", restart},
        {"rename", "rename it", ask_word, RENAME},
        {"copy", "make a branch from it", ask_word, COPY},
        {"checkpoint", "take a checkpoint of all its files", ask_word, CHECKPOINT},
        {"rollback", "roll it back to a checkpoint", roll_back},
        {"saved", "review work saved from destroyed branches", open_saved},
        {0},
    }};

const struct context *const review_contexts[] = {&work_context, &review_context, &attempts_context,
                                                 &prose_context, NULL};
