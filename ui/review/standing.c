#include "ui/review/standing.h"

#include "base/text.h"

static enum role role_of_check(const struct check_listing *check)
{
    return check->state == CHECK_PASSED   ? ROLE_GOOD
           : check->state == CHECK_FAILED ? ROLE_BAD
                                          : ROLE_ACCENT;
}

static enum role role_of_request(const struct pull_request *request)
{
    if (request->state >= PR_MERGED)
        return request->state == PR_MERGED ? ROLE_GOOD : ROLE_MUTED;
    if (request->checks == PR_CHECKS_FAILED || request->review == PR_CHANGES_REQUESTED)
        return ROLE_BAD;
    return request->checks == PR_CHECKS_PASSED ? ROLE_GOOD : ROLE_ACCENT;
}

/* Takes the word. */
static void add_word(struct canvas canvas, int *col, enum role role, char *word)
{
    int start = *col + (*col > 0);
    *col = start + text_width(word);
    if (*col <= canvas.cols || (!start && canvas.cols > 0))
        draw_text(canvas, start, 0, role, word);
    free(word);
}

int standing_draw_short(const struct app *app, const struct branch_listing *branch,
                        struct canvas canvas)
{
    static const char *const checks[] = {"", "✓", "…", "✗"}, *const states[] = {"", "…", "✓", "✗"};
    const struct pull_request *request = &branch->pull_request;
    AUTO_STRV struct strv conflicts = listing_conflicts(&app->state, branch);
    int col = 0;
    if (conflicts.count)
        add_word(canvas, &col, ROLE_BAD, mem_strdup("conflict"));
    if (request->number)
        add_word(canvas, &col, role_of_request(request),
                 request->state >= PR_MERGED
                     ? mem_strdup(pr_state_names[request->state])
                     : mem_printf("#%d%s", request->number, checks[request->checks]));
    if (branch->check.state)
        add_word(canvas, &col, role_of_check(&branch->check),
                 mem_printf("check%s", states[branch->check.state]));
    if (branch->standing.behind.value)
        add_word(canvas, &col, ROLE_MUTED,
                 mem_printf("%ld behind", (long)branch->standing.behind.value));
    return col;
}

int standing_draw_long(const struct app *app, const struct branch_listing *branch,
                       struct canvas canvas, int col)
{
    const struct check_listing *check = &branch->check;
    AUTO_STRV struct strv conflicts = listing_conflicts(&app->state, branch);
    AUTO_FREE char *names = strv_name_some(&conflicts);
    AUTO_FREE char *others = strv_name_some(&check->with);
    AUTO_FREE char *request = listing_pull_request(&branch->pull_request);
    if (conflicts.count)
        col = draw_printf(canvas, col, 0, ROLE_BAD, "· conflicts with %s ", names);
    if (request)
        col = draw_printf(canvas, col, 0, role_of_request(&branch->pull_request), "· %s ", request);
    if (check->state)
        col = draw_printf(canvas, col, 0, role_of_check(check), "· check %s%s%s ",
                          check_state_names[check->state], check->with.count ? " with " : "",
                          check->with.count ? others : "");
    if (branch->standing.behind.value)
        col = draw_printf(canvas, col, 0, ROLE_MUTED, "· %ld behind ",
                          (long)branch->standing.behind.value);
    return col;
}
