#include "ui/dashboard/everything.h"

#include "base/text.h"
#include "client/outcome.h"
#include "ui/core/keyboard.h"
#include "ui/widgets/dialog.h"

static void add_outcome(struct strv *lines, const struct branch_outcome *outcome)
{
    strv_add(lines, outcome->branch);
    if (outcome->error)
        strv_printf(lines, "  %s", outcome->error);
    else
        outcome_add_details(outcome, lines);
}

/* A dialog lists whatever needs the user. Over a pane or another dialog it would swallow typing. */
static void show_result(struct app *app, json_t *answer, const struct error *error, bool starts)
{
    if (dialog_error(app, error))
        return;
    PARSED(everything_result, result, answer);
    AUTO_STRV struct strv lines = {0};
    AUTO_STRV struct strv failed = {0};
    EACH (outcome, result.branches, result.count) {
        if (!outcome_is_good(outcome)) {
            strv_add(&failed, outcome->branch);
            add_outcome(&lines, outcome);
        }
    }
    AUTO_FREE char *key = context_key_name(app, "dashboard", "bring-back");
    AUTO_FREE char *names = strv_name_some(&failed);
    AUTO_FREE char *text = mem_printf("%s did not %s", names, starts ? "come back whole" : "stop");
    if (!failed.count && starts)
        app_say(app, ROLE_GOOD, "Everything is back");
    else if (!failed.count)
        app_say(app, ROLE_GOOD, "Everything is stopped%s%s%s", *key ? "; " : "", key,
                *key ? " brings it back" : "");
    else if (app_top(app) != app->dashboard)
        app_say(app, ROLE_BAD, "%s", text);
    else
        strv_extend(
            dialog_lines(dialog_ask(app, "That did not all work", text, NO_REPLY, NO_REPLY, NULL),
                         NULL),
            strv_list(&lines));
}

static void on_stopped(void *app, json_t *result, const struct error *error)
{
    show_result(app, result, error, false);
}

static void on_started(void *app, json_t *result, const struct error *error)
{
    show_result(app, result, error, true);
}

static void stop(struct app *app, json_t *data UNUSED, const char *answer UNUSED)
{
    app_call(app, "everything.stop", NULL, on_stopped, app);
}

static void start(struct app *app, json_t *data UNUSED, const char *answer UNUSED)
{
    app_call(app, "everything.start", NULL, on_started, app);
}

static void start_quietly(struct app *app, json_t *data UNUSED, const char *answer UNUSED)
{
    app_call(app, "everything.start", PACK(everything_request, .no_continue = true), on_started,
             app);
}

void everything_ask_stop(struct view *view, int argument UNUSED)
{
    struct app *app = view->app;
    AUTO_STRV struct strv lines = {0};
    EACH (branch, app->state.branches, app->state.branch_count) {
        const char *words = agent_state_words(branch->agent.state);
        if (branch->info.status == STATUS_STOPPED || branch->info.status == STATUS_MISSING)
            continue;
        if (branch->info.status == STATUS_RUNNING && words)
            strv_printf(&lines, "%s (%s: %s)", branch->info.name, branch->agent.name, words);
        else
            strv_printf(&lines, "%s (%s)", branch->info.name,
                        branch_status_names[branch->info.status]);
    }
    if (!lines.count) {
        app_say(app, ROLE_GOOD, "No branch is running");
        return;
    }
    AUTO_FREE char *text = mem_printf("Shut down %zu branch%s? Programs end; files stay.",
                                      lines.count, lines.count > 1 ? "es" : "");
    struct question *question =
        dialog_ask(app, "Stop everything", text, (struct reply){"stop", stop}, NO_REPLY, NULL);
    strv_extend(dialog_lines(question, NULL), strv_list(&lines));
}

static void on_planned(void *user, json_t *answer, const struct error *error)
{
    struct app *app = user;
    keyboard_release(app);
    if (dialog_error(app, error))
        return;
    PARSED(everything_result, plan, answer);
    if (!plan.count) {
        app_say(app, ROLE_GOOD, "There is nothing to bring back");
        return;
    }
    bool continues = false;
    EACH (outcome, plan.branches, plan.count)
        continues |= outcome->mid_turn;
    AUTO_FREE char *text =
        mem_printf("Bring back %zu branch%s, with agents resumed and commands run again?",
                   plan.count, plan.count > 1 ? "es" : "");
    struct question *question = dialog_ask(
        app, "Bring everything back", text, (struct reply){"bring back", start},
        continues ? (struct reply){"without continuing turns", start_quietly} : NO_REPLY, NULL);
    EACH (outcome, plan.branches, plan.count)
        add_outcome(dialog_lines(question, NULL), outcome);
}

void everything_ask_start(struct view *view, int argument UNUSED)
{
    keyboard_hold(view->app); /* an answer that is typed ahead is for the question */
    app_call(view->app, "everything.start", PACK(everything_request, .dry_run = true), on_planned,
             view->app);
}
