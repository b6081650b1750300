#include "pr/forge.h"

#include "base/text.h"

static char *project_path(const char *project)
{
    struct buf path = {0};
    buf_add_text(&path, "projects/");
    text_add_escaped(&path, project, "");
    return buf_take(&path);
}

static struct forge_call find(const struct pr_target *target)
{
    AUTO_FREE char *list = forge_request_path(target, 0);
    struct buf path = {0};
    buf_printf(&path, "%s?state=opened&scope=%s&source_branch=", list,
               text_equal(target->fork, target->project) ? "all" : "created_by_me");
    text_add_escaped(&path, target->git_branch, "");
    return (struct forge_call){.path = buf_take(&path)};
}

/* It is made in the project that has the git branch. */
static struct forge_call create(const struct pr_request *args, const json_t *project)
{
    AUTO_FREE char *fork = project_path(args->target.fork);
    AUTO_FREE char *title = mem_printf("%s%s", args->draft ? "Draft: " : "", args->title);
    struct forge_call call = {"POST", mem_printf("%s/merge_requests", fork)};
    forge_add_text(&call, "source_branch", args->target.git_branch);
    forge_add_text(&call, "target_branch", args->target.base);
    forge_add_text(&call, "title", title);
    forge_add_text(&call, "description", args->body);
    strv_printf(&call.fields, "--field=target_project_id=%lld",
                json_integer_value(forge_at(project, "id")));
    return call;
}

static void read_request(struct pull_request *request, const json_t *whole)
{
    const char *state = forge_text(whole, "state");
    const char *pipeline = forge_text(whole, "head_pipeline.status");
    forge_keep(&request->url, whole, "web_url");
    request->state = text_equal(state, "merged")              ? PR_MERGED
                     : text_equal(state, "closed")            ? PR_CLOSED
                     : json_is_true(forge_at(whole, "draft")) ? PR_DRAFT
                                                              : PR_OPEN;
    request->comments = json_integer_value(forge_at(whole, "user_notes_count"));
    if (text_equal(forge_text(whole, "detailed_merge_status"), "requested_changes"))
        request->review = PR_CHANGES_REQUESTED;
    if (text_equal(pipeline, "success") || text_equal(pipeline, "skipped"))
        forge_add_check(request, PR_CHECKS_PASSED, "pipeline");
    else if (text_equal(pipeline, "failed") || text_equal(pipeline, "canceled"))
        forge_add_check(request, PR_CHECKS_FAILED, "pipeline");
    else if (*pipeline)
        forge_add_check(request, PR_CHECKS_PENDING, "pipeline");
}

static const char *source(const struct pr_target *target, const json_t *whole)
{
    bool same_project =
        json_equal(forge_at(whole, "source_project_id"), forge_at(whole, "target_project_id"));
    return same_project && text_equal(target->fork, target->project)
               ? forge_text(whole, "source_branch")
               : NULL;
}

static const char *base(const json_t *whole)
{
    return forge_text(whole, "target_branch");
}

static struct forge_call list_approvals(const struct pull_request *request,
                                        const json_t *whole UNUSED)
{
    AUTO_FREE char *path = forge_request_path(&request->target, request->number);
    return (struct forge_call){.path = mem_printf("%s/approvals", path)};
}

static void read_approvals(struct pull_request *request, const json_t *answer)
{
    if (json_array_size(forge_at(answer, "approved_by")))
        request->review = MAX(request->review, PR_APPROVED);
}

static bool read_note(const json_t *item, struct pr_comment *comment)
{
    forge_keep(&comment->author, item, "author.username");
    if (*forge_text(item, "position.new_path"))
        forge_keep(&comment->path, item, "position.new_path");
    comment->line = json_integer_value(forge_at(item, "position.new_line"));
    return !json_is_true(forge_at(item, "system")) && !json_is_true(forge_at(item, "resolved"));
}

const struct forge gitlab_forge = {"glab",
                                   project_path,
                                   "merge_requests",
                                   "iid",
                                   "description",
                                   "PUT",
                                   find,
                                   create,
                                   read_request,
                                   source,
                                   base,
                                   {{list_approvals, read_approvals}},
                                   {{"merge_requests/#/notes?sort=asc", read_note}}};
