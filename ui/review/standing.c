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

void standing_say_short(const struct app *app, const struct branch_listing *branch,
                        struct phrase *phrase)
{
    static const char *const checks[] = {"", " ✓", " …", " ✗"};
    const struct pull_request *request = &branch->pull_request;
    AUTO_STRV struct strv conflicts = listing_conflicts(&app->state, branch);
    if (conflicts.count)
        phrase_add(phrase, ROLE_BAD, "conflict");
    if (request->number && request->state >= PR_MERGED)
        phrase_add(phrase, role_of_request(request), "PR %s", pr_state_names[request->state]);
    else if (request->number)
        phrase_add(phrase, role_of_request(request), "PR %d%s", request->number,
                   checks[request->checks]);
    if (branch->standing.behind.value)
        phrase_add(phrase, ROLE_MUTED, "%ld behind", (long)branch->standing.behind.value);
}

void standing_say_long(const struct app *app, const struct branch_listing *branch,
                       struct phrase *phrase)
{
    const struct check_listing *check = &branch->check;
    AUTO_STRV struct strv conflicts = listing_conflicts(&app->state, branch);
    AUTO_FREE char *names = strv_name_some(&conflicts);
    AUTO_FREE char *others = strv_name_some(&check->with);
    AUTO_FREE char *request = listing_pull_request(&branch->pull_request);
    if (conflicts.count)
        phrase_add(phrase, ROLE_BAD, "conflicts with %s", names);
    if (request)
        phrase_add(phrase, role_of_request(&branch->pull_request), "%s", request);
    if (check->state)
        phrase_add(phrase, role_of_check(check), "check %s%s%s", check_state_names[check->state],
                   check->with.count ? " with " : "", check->with.count ? others : "");
    if (branch->standing.behind.value)
        phrase_add(phrase, ROLE_MUTED, "%ld behind", (long)branch->standing.behind.value);
}

void standing_draw_short(const struct app *app, const struct branch_listing *branch,
                         struct canvas canvas)
{
    static const char *const states[] = {"", "…", "✓", "✗"};
    AUTO_PHRASE struct phrase phrase = {0};
    if (branch->check.state)
        phrase_add(&phrase, role_of_check(&branch->check), "check%s", states[branch->check.state]);
    standing_say_short(app, branch, &phrase);
    phrase_draw(&phrase, canvas, 0);
}

int standing_draw_long(const struct app *app, const struct branch_listing *branch,
                       struct canvas canvas, int col)
{
    AUTO_PHRASE struct phrase phrase = {0};
    standing_say_long(app, branch, &phrase);
    EACH (word, phrase.words, phrase.count)
        col = draw_printf(canvas, col, 0, word->role, "· %s ", word->text);
    return col;
}
