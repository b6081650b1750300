/* Operations on a branch's work. */
#include "server/operations.h"

#include "base/record.h"
#include "branch/record.h"
#include "review/accept.h"
#include "review/archive.h"
#include "review/count.h"
#include "review/diff.h"
#include "review/fetch.h"
#include "review/push.h"
#include "review/sync.h"
#include "review/system.h"
#include "server/purge.h"

typedef struct job *start_fn(struct core *core, const json_t *args, struct error *error);

static void follow(struct request *request, start_fn *start, bool only_reads)
{
    request->cancels_job = only_reads;
    request_follow(request, start(&request->server->core, request->args, &request->error));
}

static void count(struct job *job, struct branch *branch, const json_t *args)
{
    sync_mark(job, branch, SYNC_ASKED);
    (record_bool(args, "before_loss") ? sync_before_loss : sync_branch)(job, branch);
    count_work(job, branch);
}

static void op_status(struct request *request)
{
    request->cancels_job = true;
    operation_on_branch(request, NULL, count);
}

static void op_diff(struct request *request)
{
    follow(request, diff_start, true);
}

static void op_blob(struct request *request)
{
    follow(request, diff_read_blob, true);
}

static void op_fetch(struct request *request)
{
    follow(request, fetch_start, false);
}

static void op_serve(struct request *request)
{
    follow(request, fetch_serve, true);
}

static void op_accept(struct request *request)
{
    follow(request, accept_start, false);
}

static void push(struct job *job, struct branch *branch, const json_t *args UNUSED)
{
    sync_mark(job, branch, SYNC_ASKED);
    push_branch(job, branch);
}

static void op_push(struct request *request)
{
    operation_on_branch(request, "push to", push);
}

static void survey(struct job *job, struct branch *branch, const json_t *args UNUSED)
{
    system_diff(job, branch);
}

static void op_system(struct request *request)
{
    operation_on_branch(request, NULL, survey);
}

/* Keeps "marks", the review screen's read files and unsent comments, with the branch. */
static void op_remember(struct request *request)
{
    struct branch *branch = request_branch(request);
    if (!branch)
        return;
    json_object_set(branch->settings, "marks", json_object_get(request->args, "marks"));
    if (branch_save_if_recorded(branch, &request->error))
        request_reply(request, NULL);
}

static void op_saved(struct request *request)
{
    purge_overdue(&request->server->core, NULL);
    request_reply(request, json_pack("{so}", "saved", archive_list(&request->server->core)));
}

const struct operation review_operations[] = {
    {"review.status", op_status},
    {"review.diff", op_diff},
    {"review.blob", op_blob},
    {"review.system", op_system},
    {"review.fetch", op_fetch},
    {"review.serve", op_serve},
    {"review.accept", op_accept},
    {"review.push", op_push},
    {"review.remember", op_remember},
    {"review.saved", op_saved},
    {0},
};
