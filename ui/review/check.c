/* Running a check, with its output on the screen. It goes on if that is closed. */
#include "ui/review/review.h"

#include "base/text.h"
#include "ui/widgets/dialog.h"
#include "ui/widgets/pager.h"

enum { LINES_LIMIT = 20000 };

const char *review_known_test(const struct app *app, const char *name)
{
    const struct branch_listing *branch = listing_branch(&app->state, name);
    const char *test = text_or(branch->check.test, branch->task.test_command);
    test = text_or(test, branch->project_test);
    EACH (other, app->state.branches, branch->info.repo_count ? app->state.branch_count : 0)
        if (!test && other->info.repo_count &&
            text_equal(other->info.repos->checkout, branch->info.repos->checkout))
            test = other->check.test;
    return test;
}

static void on_progress(void *user, const json_t *json)
{
    struct pager *pager = user;
    PARSED(job_progress, progress, json);
    if (pager->count > LINES_LIMIT) {
        pager_clear(pager);
        pager_add_lines(pager, ROLE_MUTED, "Earlier output was dropped.");
    }
    if (progress.log)
        pager_add(pager, text_starts(progress.log, "== ") ? ROLE_HEADING : ROLE_TEXT, progress.log,
                  strlen(progress.log));
    app_redraw(pager->view.app);
}

static void on_checked(void *user, json_t *json, const struct error *error)
{
    struct pager *pager = user;
    PARSED(check_result, result, json);
    pager_add(pager, ROLE_TEXT, "", 0);
    EACH (step, result.steps, result.count) {
        AUTO_FREE char *line = mem_printf("%s %-11s %s", step->passed ? "✓" : "✗", step->step,
                                          text_or(step->detail, "passed"));
        pager_add_lines(pager, step->passed ? ROLE_GOOD : ROLE_BAD, line);
    }
    pager_add_lines(pager, result.passed ? ROLE_GOOD : ROLE_BAD,
                    error           ? error->message
                    : result.passed ? "The check passed."
                                    : "The check failed.");
    if (error && error->remedy)
        pager_add_lines(pager, ROLE_WARNING, error->remedy);
}

/* A NULL test is a task's own. */
static void start(struct app *app, json_t *json, const char *test)
{
    PARSED(check_request, args, json);
    AUTO_FREE char *names = strv_name_some(&args.branches);
    AUTO_FREE char *title =
        mem_printf("Check of %s%s%s", names, test && *test ? ": " : "", text_or(test, ""));
    if (!app->control)
        return;
    struct pager *pager = pager_open(app, title);
    pager->follows = true;
    pager_add_lines(pager, ROLE_MUTED, "Merging onto the checkout's HEAD, in a fresh branch...");
    control_call(app->control, "check.run", PACK(check_request, args.branches, test, .log = true),
                 on_checked, on_progress, pager);
}

void review_check(struct app *app, const struct strv *branches, bool asks)
{
    if (!branches->count)
        return;
    const struct branch_listing *first = listing_branch(&app->state, branches->items[0]);
    const char *test = review_known_test(app, branches->items[0]);
    json_auto_t *args = PACK(check_request, *branches);
    if (asks || !test)
        dialog_prompt(app, "The test command; none runs only the hooks", test, start,
                      json_incref(args));
    else
        start(app, args, text_equal(test, first->task.test_command) ? NULL : test);
}
