#include "client/listing.h"

#include "base/text.h"
#include "link/protocol.h"
#include "review/results.h"

void listing_release(struct listings *all)
{
    listings_free(all);
}

const struct branch_listing *listing_branch(const struct listings *all, const char *name)
{
    static const struct branch_listing none;
    EACH (branch, all->branches, all->branch_count)
        if (text_equal(branch->info.name, name))
            return branch;
    return &none;
}

const struct pane_listing *listing_pane(const struct listings *all, int id)
{
    static const struct pane_listing none;
    EACH (pane, all->panes, all->pane_count)
        if (pane->info.id == id)
            return pane;
    return &none;
}

const char *listing_folder(const struct branch_listing *branch)
{
    return branch->info.repo_count ? branch->info.repos[0].path : GUEST_HOME;
}

void listing_attempts(const struct listings *all, const char *task, const char *spared,
                      struct strv *names)
{
    EACH (branch, all->branches, all->branch_count)
        if (task && text_equal(branch->task.name, task) && !text_equal(branch->info.name, spared))
            strv_add(names, branch->info.name);
}

char *listing_test_warning(const struct listings *all, const char *name)
{
    static const char *const outcomes[] = {[TEST_PENDING] = "has not run",
                                           [TEST_RUNNING] = "is still running",
                                           [TEST_FAILED] = "failed",
                                           [TEST_ERROR] = "was cut off"};
    const struct attempt_listing *task = &listing_branch(all, name)->task;
    if (!outcomes[task->test])
        return NULL;
    AUTO_STRV struct strv passed = {0};
    EACH (other, all->branches, all->branch_count)
        if (text_equal(other->task.name, task->name) && other->task.test == TEST_PASSED)
            strv_add(&passed, other->info.name);
    AUTO_FREE char *names = strv_name_some(&passed);
    return passed.count ? mem_printf("The test %s in %s. It passed in %s.", outcomes[task->test],
                                     name, names)
                        : mem_printf("The test %s in %s.", outcomes[task->test], name);
}

struct strv listing_conflicts(const struct listings *all, const struct branch_listing *branch)
{
    const struct standing *standing = &branch->standing;
    struct strv names = {0};
    if (standing->conflicts.count)
        strv_add(&names, "the checkout");
    EACH (name, standing->conflicts_with.items, standing->conflicts_with.count)
        if (!branch->task.name ||
            !text_equal(listing_branch(all, *name)->task.name, branch->task.name))
            strv_add(&names, *name);
    return names;
}

char *listing_pull_request(const struct pull_request *request)
{
    if (!request->number)
        return NULL;
    struct buf text = {0};
    buf_printf(&text, "#%d %s", request->number, text_or(pr_state_names[request->state], "open"));
    if (request->state >= PR_MERGED)
        return buf_take(&text);
    if (request->checks)
        buf_printf(&text, ", checks %s", pr_checks_names[request->checks]);
    if (request->review)
        buf_printf(&text, ", %s", pr_review_names[request->review]);
    if (request->comments)
        buf_printf(&text, ", %ld comment%s", (long)request->comments,
                   text_plural(request->comments));
    return buf_take(&text);
}

void listing_credit(const struct branch_listing *branch, json_t *accept_args)
{
    enum { SUBJECT_LIMIT = 72 };
    const char *prompt = text_or(branch->task.prompt, "");
    AUTO_STRV struct strv env = results_client_env();
    bool fits = *prompt && strlen(prompt) <= SUBJECT_LIMIT && !strchr(prompt, '\n');
    json_object_update_new(
        accept_args, PACK(accept_request, .topic = fits ? prompt : NULL,
                          .agent = text_or(branch->task.agent, branch->agent.name), .env = env));
}
