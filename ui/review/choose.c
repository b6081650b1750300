/* Accepting one attempt at a task, and destroying the others. */

#include "base/record.h"
#include "base/text.h"
#include "client/listing.h"
#include "review/archive.h"
#include "ui/review/question.h"
#include "ui/review/review.h"

struct chosen_attempt {
    struct accept_request accept;
    struct strv others;
};
CODEC(chosen_attempt, FLAT(accept, accept_request), FIELD(others));

/* It goes on even if the user has left the view that asked. */
struct choosing {
    struct app *app;
    json_t *data; /* a chosen_attempt */
};

static void on_confirmed(struct app *app, json_t *data, const char *answer);

static void on_accepted(void *user, json_t *result, const struct error *error)
{
    AUTO_FREE struct choosing *choice = user;
    json_auto_t *data = choice->data;
    PARSED(accept_result, outcome, result);
    PARSED(chosen_attempt, chosen, data);
    if (error) {
        dialog_error(choice->app, error);
    } else if (outcome.confirm) {
        json_object_update_new(data,
                               PACK(accept_request, .states = outcome.states,
                                    .state_count = outcome.state_count, .allow_flagged = true));
        question_flags(choice->app, &outcome, on_confirmed, json_incref(data));
    } else {
        review_tell_accepted(choice->app, &outcome);
        EACH (name, chosen.others.items, chosen.others.count)
            dialog_request(choice->app, "branch.destroy", PACK(branch_request, *name), NULL);
    }
}

static void on_confirmed(struct app *app, json_t *data, const char *answer UNUSED)
{
    struct choosing *choice = mem_alloc(sizeof *choice);
    *choice = (struct choosing){app, json_incref(data)};
    listing_credit(listing_branch(&app->state, record_text(data, "branch")), data);
    app_call(app, "review.accept", json_incref(data), on_accepted, choice);
}

static void on_squashed(struct app *app, json_t *data, const char *answer)
{
    json_object_update_new(data, PACK(accept_request, .how = "squash"));
    on_confirmed(app, data, answer);
}

void review_choose(struct app *app, const char *name, const struct diff_result *shown)
{
    const struct branch_listing *branch = listing_branch(&app->state, name);
    if (!branch->task.name) {
        app_say(app, ROLE_WARNING, "%s is not an attempt at a task", name);
        return;
    }
    AUTO_STRV struct strv others = {0};
    listing_attempts(&app->state, branch->task.name, name, &others);
    AUTO_FREE char *listed = strv_join(&others, ", ");
    AUTO_BUF struct buf text = {0};
    buf_printf(
        &text, "Take the work of %s into %s", name,
        text_or(branch->info.repo_count ? branch->info.repos[0].checkout : NULL, "its checkout"));
    if (others.count)
        buf_printf(&text, ", and destroy %s? Their work stays on the host for %d days.", listed,
                   ARCHIVE_DAYS);
    else
        buf_add_text(&text, "?");
    AUTO_FREE struct commit_pair *states = NULL;
    size_t count = 0;
    for (size_t i = 0; shown && i < shown->repo_count; i++)
        ARRAY_PUSH(states, count) =
            (struct commit_pair){shown->repos[i].base, shown->repos[i].state};
    struct question *question =
        dialog_ask(app, "Accept", text.data, (struct reply){"yes", on_confirmed},
                   (struct reply){"yes, as one commit", on_squashed},
                   PACK(chosen_attempt, {name, .states = states, .state_count = count}, others));
    if (branch->task.state != ATTEMPT_DONE)
        strv_add(dialog_lines(question, NULL), "Its agent is not done.");
    AUTO_FREE char *unopened =
        shown ? review_describe_unopened(review_below_dialogs(app), false) : NULL;
    if (unopened)
        strv_add(dialog_lines(question, NULL), unopened);
    AUTO_FREE char *warning = listing_test_warning(&app->state, name);
    if (warning)
        strv_add(dialog_lines(question, NULL), warning);
}
