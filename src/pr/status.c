#include "pr/status.h"

#include "base/text.h"
#include "branch/record.h"
#include "pr/forge.h"

enum { COMMENT_LIMIT = 20000 };

CODEC(kept_request, FLAT(request, pull_request), FIELD(sent));

static void free_env(void *value)
{
    strv_free(&((struct kept_request *)value)->env);
}

const struct setting pr_setting = {"pull_request", kept_request_codec, SETTING_OWN,
                                   .free = free_env};

struct kept_request *pr_kept(const struct branch *branch)
{
    return setting_get(branch, &pr_setting);
}

struct inquiry {
    struct core *core;
    char *id;
    struct pull_request request;
    struct strv env;
    json_t *whole, *answer;
    size_t asked;
    struct pr_comments comments;
};

#define INQUIRY_OWNS                                                         \
    {FIELD(id),     STRUCT(request, pull_request), FIELD(env), FIELD(whole), \
     FIELD(answer), STRUCT(comments, pr_comments)}

static struct inquiry inquiry_about(const struct branch *branch)
{
    const struct kept_request *kept = pr_kept(branch);
    return (struct inquiry){branch->core,
                            mem_strdup(branch->id),
                            {pr_target_copy(&kept->request.target), kept->request.number},
                            strv_copy(strv_list(&kept->env))};
}

static void ask_whole(struct job *job, struct inquiry *inquiry)
{
    const struct pull_request *request = &inquiry->request;
    forge_ask(job, &request->target, &inquiry->env,
              (struct forge_call){.path = forge_request_path(&request->target, request->number)},
              &inquiry->whole);
}

static void ask_details(struct job *job, struct inquiry *inquiry)
{
    struct pull_request *request = &inquiry->request;
    const struct forge *forge = forge_of(&request->target);
    const struct forge_detail *next = &forge->details[inquiry->asked];
    if (inquiry->asked++)
        next[-1].read(request, inquiry->answer);
    else
        forge->read(request, inquiry->whole);
    if (!next->call)
        return;
    forge_ask(job, &request->target, &inquiry->env, next->call(request, inquiry->whole),
              &inquiry->answer);
    job_repeat(job);
}

static void keep(struct job *job, struct inquiry *inquiry)
{
    struct branch *branch = branch_find_again(job, inquiry->core, inquiry->id);
    struct pull_request *kept = branch ? &pr_kept(branch)->request : NULL;
    forge_keep(&inquiry->request.title, inquiry->whole, "title");
    job_result(job, "pull_request", pull_request_write_all(&inquiry->request));
    if (!kept || kept->number != inquiry->request.number)
        return;
    json_auto_t *old = pull_request_write_all(kept);
    if (json_equal(old, json_object_get(job_info(job)->result, "pull_request")))
        return;
    pull_request_free(kept);
    *kept = pull_request_copy(&inquiry->request);
    branch_save_in(job, branch);
    core_changed(branch->core);
}

ROUTINE(refresh_steps, struct inquiry,
        .steps = {{"Asking the forge", ask_whole}, {NULL, ask_details}, {NULL, keep}},
        .owns = INQUIRY_OWNS);

void pr_refresh(struct job *job, const struct branch *branch)
{
    refresh_steps(job, inquiry_about(branch));
}

static void read_comments(struct inquiry *inquiry, const struct forge_comments *kind)
{
    for (size_t i = 0; i < json_array_size(inquiry->answer); i++) {
        const json_t *item = json_array_get(inquiry->answer, i);
        const char *text = forge_text(item, "body");
        AUTO_STRUCT(pr_comment) comment = {
            mem_printf("%zu-%lld", inquiry->asked, json_integer_value(forge_at(item, "id")))};
        AUTO_BUF struct buf safe = {0};
        for (const char *end = text + text_clip(text, COMMENT_LIMIT); text < end;) {
            size_t length = MIN(strcspn(text, "\r"), (size_t)(end - text));
            text_add_safe(&safe, text, length, TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS);
            text += length + 1;
        }
        buf_trim_end(&safe);
        comment.text = buf_take(&safe);
        if (kind->read(item, &comment) && *comment.text)
            ARRAY_PUSH(inquiry->comments.comments, inquiry->comments.count) =
                pr_comment_copy(&comment);
    }
}

static void ask_comments(struct job *job, struct inquiry *inquiry)
{
    const struct pr_target *target = &inquiry->request.target;
    const struct forge_comments *next = &forge_of(target)->comments[inquiry->asked];
    if (inquiry->asked)
        read_comments(inquiry, next - 1);
    inquiry->asked++;
    if (!next->path)
        return;
    AUTO_FREE char *project = forge_of(target)->project_path(target->project);
    const char *mark = strchr(next->path, '#');
    forge_ask(
        job, target, &inquiry->env,
        (struct forge_call){.path = mem_printf("%s/%.*s%d%s", project, (int)(mark - next->path),
                                               next->path, inquiry->request.number, mark + 1),
                            .paged = true},
        &inquiry->answer);
    job_repeat(job);
}

static void report_comments(struct job *job, struct inquiry *inquiry)
{
    const struct branch *branch = branch_find_again(job, inquiry->core, inquiry->id);
    EACH (comment, inquiry->comments.comments, inquiry->comments.count)
        comment->sent = branch && strv_contains(&pr_kept(branch)->sent, comment->id);
    json_object_update_new(job_info(job)->result, pr_comments_write_all(&inquiry->comments));
}

ROUTINE(comments_steps, struct inquiry,
        .steps = {{"Asking the forge", ask_comments}, {NULL, report_comments}},
        .owns = INQUIRY_OWNS);

void pr_list_comments(struct job *job, const struct branch *branch)
{
    comments_steps(job, inquiry_about(branch));
}
