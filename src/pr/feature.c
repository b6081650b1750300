/* Pull requests: the requests, and keeping their state current while a dashboard is open. */
#include "server/feature.h"
#include "branch/record.h"
#include "pr/open.h"
#include "pr/status.h"

#define POLL_QUEUE "pull requests"

enum { PENDING_GAP_MS = 20000, USUAL_GAP_MS = 120000 };

/* NULL after an error. */
static struct branch *branch_for(struct request *request, const struct pr_request *args,
                                 bool opened)
{
    struct branch *branch = request_branch(request);
    if (!branch)
        return NULL;
    struct kept_request *kept = pr_kept(branch);
    if (!branch->repo_count || !branch->repos->checkout)
        error_set(&request->error, "Make branches from inside a git checkout, or with --repo DIR.",
                  "%s has no checkout on the host", branch->name);
    else if (opened && !kept->request.number)
        error_set(&request->error, "`coppice pr BRANCH` opens one.", "%s has no pull request",
                  branch->name);
    strv_free(&kept->env);
    strv_extend(&kept->env, strv_list(&args->env));
    kept->due = uv_now(branch->core->loop) + PENDING_GAP_MS;
    return request->error.message ? NULL : branch;
}

static struct job *new_job(struct request *request)
{
    struct job *job = job_new(request->core->jobs, NULL, NULL, NULL);
    request_follow(request, job);
    return job;
}

static void plan(struct request *request)
{
    PARSED(pr_request, args, request->args);
    const struct branch *branch = branch_for(request, &args, false);
    if (branch)
        pr_plan_target(new_job(request), branch, &args);
}

static void open_request(struct request *request)
{
    PARSED(pr_request, args, request->args);
    const struct pr_target *target = &args.target;
    struct branch *branch = branch_for(request, &args, false);
    if (branch && !(target->host && target->project && target->base_remote && target->base &&
                    target->fork && target->remote && target->git_branch))
        error_set(&request->error, NULL, "the request has no whole target");
    else if (branch)
        pr_open(new_job(request), branch, &args);
}

static void show_status(struct request *request)
{
    PARSED(pr_request, args, request->args);
    const struct branch *branch = branch_for(request, &args, true);
    if (branch)
        pr_refresh(new_job(request), branch);
}

static void list_comments(struct request *request)
{
    PARSED(pr_request, args, request->args);
    const struct branch *branch = branch_for(request, &args, true);
    if (branch)
        pr_list_comments(new_job(request), branch);
}

static void mark_sent(struct request *request)
{
    PARSED(pr_request, args, request->args);
    struct branch *branch = request_branch(request);
    if (!branch)
        return;
    strv_extend(&pr_kept(branch)->sent, strv_list(&args.sent));
    if (branch_save_if_recorded(branch, &request->error))
        request_reply(request, NULL);
}

/* One at a time. After a failure the last state stays, and `pr --status` says what is wrong. */
static void tick(struct core *core)
{
    EACH (branch, core->branches, core->attended ? core->branch_count : 0) {
        struct kept_request *kept = pr_kept(*branch);
        const struct pull_request *request = &kept->request;
        if (!request->number || request->state >= PR_MERGED || uv_now(core->loop) < kept->due ||
            jobs_unfinished(core->jobs, POLL_QUEUE))
            continue;
        kept->due = uv_now(core->loop) +
                    (request->checks == PR_CHECKS_PENDING ? PENDING_GAP_MS : USUAL_GAP_MS);
        pr_refresh(job_new(core->jobs, POLL_QUEUE, NULL, NULL), *branch);
    }
}

static void describe_branch(const struct branch *branch, json_t *listing)
{
    const struct pull_request *request = &pr_kept(branch)->request;
    json_object_set_new(listing, "pull_request",
                        request->number ? pull_request_write_all(request) : json_null());
}

const struct feature pr_feature = {
    REQUESTS({"pr.plan", plan, REQUEST_FOR_CLIENT}, {"pr.open", open_request},
             {"pr.status", show_status, REQUEST_FOR_CLIENT},
             {"pr.comments", list_comments, REQUEST_FOR_CLIENT}, {"pr.sent", mark_sent}),
    SETTINGS(&pr_setting),
    .tick = tick,
    .describe_branch = describe_branch,
};
