#include "pr/forge.h"

#include "base/record.h"
#include "base/text.h"

static char *project_path(const char *project)
{
    struct buf path = {0};
    buf_add_text(&path, "repos/");
    text_add_escaped(&path, project, "/");
    return buf_take(&path);
}

static char *head_of(const struct pr_target *target)
{
    return mem_printf("%.*s:%s", (int)strcspn(target->fork, "/"), target->fork, target->git_branch);
}

static struct forge_call find(const struct pr_target *target)
{
    AUTO_FREE char *list = forge_request_path(target, 0);
    AUTO_FREE char *head = head_of(target);
    struct buf path = {0};
    buf_printf(&path, "%s?state=open&head=", list);
    text_add_escaped(&path, head, "");
    return (struct forge_call){.path = buf_take(&path)};
}

static struct forge_call create(const struct pr_request *args, const json_t *project UNUSED)
{
    struct forge_call call = {"POST", forge_request_path(&args->target, 0)};
    AUTO_FREE char *head = head_of(&args->target);
    forge_add_text(&call, "head", head);
    forge_add_text(&call, "base", args->target.base);
    forge_add_text(&call, "title", args->title);
    forge_add_text(&call, "body", args->body);
    if (args->draft)
        strv_add(&call.fields, "--field=draft=true");
    return call;
}

static void read_request(struct pull_request *request, const json_t *whole)
{
    forge_keep(&request->url, whole, "html_url");
    request->state = json_is_true(forge_at(whole, "merged"))           ? PR_MERGED
                     : !text_equal(forge_text(whole, "state"), "open") ? PR_CLOSED
                     : json_is_true(forge_at(whole, "draft"))          ? PR_DRAFT
                                                                       : PR_OPEN;
    request->comments = json_integer_value(forge_at(whole, "comments")) +
                        json_integer_value(forge_at(whole, "review_comments"));
}

static const char *source(const struct pr_target *target, const json_t *whole)
{
    return strcasecmp(forge_text(whole, "head.repo.full_name"), target->fork) == 0
               ? forge_text(whole, "head.ref")
               : NULL;
}

static const char *base(const json_t *whole)
{
    return forge_text(whole, "base.ref");
}

static struct forge_call about_head(const struct pull_request *request, const json_t *whole,
                                    const char *what)
{
    struct buf path = {0};
    AUTO_FREE char *project = project_path(request->target.project);
    buf_printf(&path, "%s/commits/", project);
    text_add_escaped(&path, forge_text(whole, "head.sha"), "");
    buf_printf(&path, "/%s?per_page=100", what);
    return (struct forge_call){.path = buf_take(&path)};
}

static struct forge_call list_runs(const struct pull_request *request, const json_t *whole)
{
    return about_head(request, whole, "check-runs");
}

static void read_runs(struct pull_request *request, const json_t *answer)
{
    const json_t *runs = forge_at(answer, "check_runs");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        enum pr_checks outcome =
            *forge_text(run, "conclusion") ? PR_CHECKS_FAILED : PR_CHECKS_PENDING;
        EACH_OF (harmless, "success", "neutral", "skipped")
            if (text_equal(forge_text(run, "conclusion"), *harmless))
                outcome = PR_CHECKS_PASSED;
        forge_add_check(request, outcome, forge_text(run, "name"));
    }
}

static struct forge_call list_statuses(const struct pull_request *request, const json_t *whole)
{
    return about_head(request, whole, "status");
}

static void read_statuses(struct pull_request *request, const json_t *answer)
{
    const json_t *statuses = forge_at(answer, "statuses");
    for (size_t i = 0; i < json_array_size(statuses); i++) {
        const json_t *status = json_array_get(statuses, i);
        const char *state = forge_text(status, "state");
        forge_add_check(request,
                        text_equal(state, "success")   ? PR_CHECKS_PASSED
                        : text_equal(state, "pending") ? PR_CHECKS_PENDING
                                                       : PR_CHECKS_FAILED,
                        forge_text(status, "context"));
    }
}

static struct forge_call list_reviews(const struct pull_request *request,
                                      const json_t *whole UNUSED)
{
    AUTO_FREE char *path = forge_request_path(&request->target, request->number);
    return (struct forge_call){.path = mem_printf("%s/reviews?per_page=100", path), .paged = true};
}

/* Each reviewer's last verdict counts. */
static void read_reviews(struct pull_request *request, const json_t *answer)
{
    json_auto_t *verdicts = json_object();
    for (size_t i = 0; i < json_array_size(answer); i++) {
        const json_t *review = json_array_get(answer, i);
        const char *state = forge_text(review, "state");
        enum pr_review verdict = text_equal(state, "APPROVED")            ? PR_APPROVED
                                 : text_equal(state, "CHANGES_REQUESTED") ? PR_CHANGES_REQUESTED
                                                                          : PR_REVIEW_NONE;
        request->comments += *forge_text(review, "body") != '\0';
        if (verdict || text_equal(state, "DISMISSED"))
            json_object_set_new(verdicts, forge_text(review, "user.login"), json_integer(verdict));
    }
    EACH_MEMBER (reviewer, verdict, verdicts)
        request->review = MAX(request->review, (enum pr_review)json_integer_value(verdict));
}

static bool read_comment(const json_t *item, struct pr_comment *comment)
{
    forge_keep(&comment->author, item, "user.login");
    if (*forge_text(item, "path"))
        forge_keep(&comment->path, item, "path");
    comment->line = json_integer_value(forge_at(item, "line"));
    if (!comment->line)
        comment->line = json_integer_value(forge_at(item, "original_line"));
    return true;
}

const struct forge github_forge = {
    "gh",
    project_path,
    "pulls",
    "number",
    "body",
    "PATCH",
    find,
    create,
    read_request,
    source,
    base,
    {{list_runs, read_runs}, {list_statuses, read_statuses}, {list_reviews, read_reviews}},
    {{"pulls/#/reviews", read_comment},
     {"pulls/#/comments", read_comment},
     {"issues/#/comments", read_comment}}};
