/* A branch's work: the requests, what is stored for them, and what they need of the host. */
#include "server/feature.h"
#include "base/finding.h"
#include "base/record.h"
#include "branch/record.h"
#include "review/accept.h"
#include "review/count.h"
#include "review/diff.h"
#include "review/fetch.h"
#include "review/included.h"
#include "review/moved.h"
#include "review/origin.h"
#include "review/preview.h"
#include "review/push.h"
#include "review/recover.h"
#include "review/standing.h"
#include "review/submodule.h"
#include "review/system.h"
#include "review/watch.h"

#define LEAST_GIT "2.38" /* for merge-tree --write-tree */

extern const struct feature review_feature;

static void count(struct job *job, struct branch *branch, const json_t *json)
{
    PARSED(status_request, args, json);
    job_set_priority(job, branch->id, JOB_INTERRUPTIBLE);
    (args.before_loss ? sync_before_loss : sync_branch)(job, branch);
    count_work(job, branch);
}

static void diff(struct request *request)
{
    PARSED(diff_request, args, request->args);
    request_follow(request, diff_start(request->core, &args, &request->error));
}

static void read_blob(struct request *request)
{
    PARSED(diff_request, args, request->args);
    request_follow(request, diff_read_blob(request->core, &args, &request->error));
}

static void compare_system(struct job *job, struct branch *branch, const json_t *json UNUSED)
{
    system_diff(job, branch, branch->id, NULL);
}

static void fetch(struct request *request)
{
    PARSED(fetch_request, args, request->args);
    request_follow(request, fetch_start(request->core, &args, &request->error));
}

static void serve(struct request *request)
{
    PARSED(fetch_request, args, request->args);
    request_follow(request, fetch_serve(request->core, &args, &request->error));
}

static void accept_work(struct request *request)
{
    PARSED(accept_request, args, request->args);
    request_follow(request,
                   accept_start(request->core, &args, (struct accept_guard){0}, &request->error));
}

/* This and the rebase are requests of their own, since an older server would pass over an option.
 */
static void draft_message(struct request *request)
{
    json_object_set_new(request->args, "dry_run", json_true());
    accept_work(request);
}

static void push(struct job *job, struct branch *branch, const json_t *json UNUSED)
{
    job_set_priority(job, branch->id, JOB_INTERRUPTIBLE);
    push_branch(job, branch, false);
}

static void rebase(struct job *job, struct branch *branch, const json_t *json UNUSED)
{
    job_set_priority(job, branch->id, JOB_INTERRUPTIBLE);
    push_branch(job, branch, true);
}

static void compare_branches(struct request *request)
{
    struct job *job = job_new(request->core->jobs, WATCH_STANDING_QUEUE, NULL, NULL);
    standing_refresh(job, request->core);
    request_follow(request, job);
}

static void list_included(struct request *request)
{
    PARSED(checkout_request, args, request->args);
    struct job *job = job_new(request->core->jobs, NULL, NULL, NULL);
    included_ask(job, request->core, &args);
    request_follow(request, job);
}

static void preview(struct request *request)
{
    PARSED(checkout_request, args, request->args);
    request_follow(request, preview_checkout(request->core, &args));
}

static void pair(struct request *request)
{
    PARSED(checkout_request, args, request->args);
    request_follow(request, moved_pair_again(request->core, args.folder));
}

static void describe_project(struct core *core, const char *folder, json_t *state UNUSED)
{
    moved_pair_again(core, folder);
}

static void remember(struct request *request)
{
    PARSED(marks_request, args, request->args);
    struct branch *branch = request_branch(request);
    if (!branch)
        return;
    if (args.marks) {
        json_decref(*diff_marks(branch));
        *diff_marks(branch) = json_incref(args.marks);
    }
    if (branch_save_if_recorded(branch, &request->error))
        request_reply(request, NULL);
}

struct git_check {
    json_t *findings;
    struct buf output;
    int ignored_status;
};

static void ask_git(struct job *job, struct git_check *check)
{
    job_spawn(job, &(struct proc_spec){LIST("git", "version")},
              (struct job_capture){"cannot ask git", &check->output, &check->ignored_status});
}

static void check_version(struct job *job UNUSED, struct git_check *check)
{
    buf_trim_end(&check->output);
    const char *version =
        buf_text(&check->output) + strcspn(buf_text(&check->output), "0123456789");
    AUTO_ERROR struct error problem = {0};
    if (strverscmp(version, LEAST_GIT) < 0)
        error_set(&problem,
                  "Put git " LEAST_GIT " or later first on PATH, then run `coppice server stop`.",
                  "%s is too old for `accept`", version);
    if (*version)
        finding_add(check->findings, "git version", version, FINDING_WARN, &problem);
}

ROUTINE(check_git_steps, struct git_check, .steps = {{NULL, ask_git}, {NULL, check_version}},
        .owns = {FIELD(output)});

static void check_host(struct job *job, struct core *core UNUSED, json_t *findings)
{
    finding_add_program(findings, "prlimit", "util-linux", "to bound what is fetched",
                        FINDING_FAIL);
    finding_add_program(findings, "git", "git", "for diff and fetch", FINDING_FAIL);
    check_git_steps(job, (struct git_check){findings});
}

static void tick(struct core *core)
{
    watch_tick(feature_state(core, &review_feature), core);
}

static void describe_branch(const struct branch *branch, json_t *listing)
{
    const struct work_summary *work = count_summary(branch);
    json_object_set_new(
        listing, "work",
        work->files.known ? work_summary_write_all(work)
        : work->synced ? json_pack("{so}", "left_out", record_pack_list(strv_list(&work->left_out)))
                       : json_null());
    json_object_set_new(listing, "standing", standing_describe(branch));
    json_object_set_new(listing, "origin", work_origin_write_all(origin_of(branch)));
}

const struct feature review_feature = {
    REQUESTS({"review.status", .flags = REQUEST_FOR_CLIENT, count},
             {"review.diff", diff, REQUEST_FOR_CLIENT},
             {"review.blob", read_blob, REQUEST_FOR_CLIENT},
             {"review.system", .in_queue = compare_system}, {"review.fetch", fetch},
             {"review.serve", serve, REQUEST_FOR_CLIENT}, {"review.accept", accept_work},
             {"review.push", .in_queue = push, "push to"},
             {"review.rebase", .in_queue = rebase, "rebase"},
             {"review.draft", draft_message, REQUEST_FOR_CLIENT}, {"review.remember", remember},
             {"review.standing", compare_branches}, {"review.included", list_included},
             {"review.preview", preview, REQUEST_FOR_CLIENT}, {"review.pair", pair}),
    CONFIG_KEYS({"review"}, {"host-paths"}, {"repo-paths"}),
    SETTINGS(&marks_setting, &pushed_setting, &origin_setting, &submodules_setting),
    .check = check_host,
    .state_size = sizeof(struct work_watch),
    .recover = review_recover,
    .tick = tick,
    .describe_branch = describe_branch,
    .describe_project = describe_project,
};
