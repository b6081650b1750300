/* Moving work in both directions: the checkout's commits into a branch, and its work to a forge. */
#include "ui/review/review.h"

#include "base/text.h"
#include "ui/mux/mux.h"
#include "ui/widgets/dialog.h"

struct conflict {
    const char *branch, *request;
};
CODEC(conflict, FIELD(branch), FIELD(request));

struct pushing {
    struct app *app;
    json_t *data; /* a conflict */
};

static void call(struct app *app, const char *op, json_t *args, control_done_fn *done, json_t *data)
{
    struct pushing *pushing = mem_alloc(sizeof *pushing);
    *pushing = (struct pushing){app, data};
    app_call(app, op, args, done, pushing);
}

static void on_recipients(void *user, json_t *result, const struct error *error)
{
    AUTO_FREE struct pushing *pushing = user;
    json_auto_t *data = pushing->data;
    PARSED(conflict, conflict, data);
    PARSED(pane_listing, pane, json_array_get(json_object_get(result, "running"), 0));
    if (error)
        dialog_error(pushing->app, error);
    else if (pane.json)
        dialog_request(pushing->app, "agent.tell",
                       PACK(tell_request, pane.info.id, conflict.request, true),
                       "Asked the agent to resolve it");
    else
        app_say(pushing->app, ROLE_WARNING, "No agent is running in %s: start one, and push again",
                conflict.branch);
}

static void ask_agent(struct app *app, json_t *data, const char *answer UNUSED)
{
    call(app, "agent.recipients", json_incref(data), on_recipients, json_incref(data));
}

static void on_pushed(void *user, json_t *json, const struct error *error)
{
    AUTO_FREE struct pushing *pushing = user;
    json_auto_t *data = pushing->data;
    struct app *app = pushing->app;
    PARSED(push_result, result, json);
    PARSED(conflict, conflict, data);
    AUTO_BUF struct buf request = {0};
    const struct pushed_repo *unmerged = results_word_push(&result, &request);
    const struct pushed_repo *told = unmerged ? unmerged : result.pushed;
    if (dialog_error(app, error) || !told)
        return;
    app_say(app, told->merged ? ROLE_GOOD : ROLE_WARNING, "Pushed as %s: %s", told->ref,
            told->outcome);
    if (told->merged || app_top(app) == app->mux)
        return;
    AUTO_FREE char *question =
        mem_printf("Your commits are in %s, but were %.*s. Ask its agent to resolve that?",
                   conflict.branch, (int)strcspn(told->outcome, ":"), told->outcome);
    dialog_confirm(app, "Push", question, ask_agent, PACK(conflict, conflict.branch, request.data));
}

void review_push(struct app *app, const char *branch)
{
    call(app, "review.push", PACK(branch_request, branch), on_pushed, PACK(conflict, branch));
}

void review_rebase(struct app *app, const char *branch)
{
    call(app, "review.rebase", PACK(branch_request, branch), on_pushed, PACK(conflict, branch));
}

/* In a pane, since git may ask for a password, and flagged changes for a yes. */
static void propose(struct app *app, json_t *branch, const char *answer UNUSED)
{
    mux_run_on_host(app, LIST(app->paths->self, "pr", json_string_value(branch)));
}

static void propose_draft(struct app *app, json_t *branch, const char *answer UNUSED)
{
    mux_run_on_host(app, LIST(app->paths->self, "pr", json_string_value(branch), "--draft"));
}

void review_pr(struct app *app, const char *branch)
{
    int number = listing_branch(&app->state, branch)->pull_request.number;
    AUTO_FREE char *question =
        number ? mem_printf("Push the reviewed work of %s to pull request #%d?", branch, number)
               : mem_printf("Push the reviewed work of %s to your remote, and open a pull request?",
                            branch);
    dialog_ask(app, "Pull request", question, (struct reply){"yes", propose},
               number ? NO_REPLY : (struct reply){"as a draft", propose_draft},
               json_string(branch));
}

void review_pr_comments(struct app *app, const char *branch)
{
    if (listing_branch(&app->state, branch)->pull_request.number)
        mux_run_on_host(app, LIST(app->paths->self, "pr", branch, "--comments"));
    else
        app_say(app, ROLE_MUTED, "%s has no pull request", branch);
}
