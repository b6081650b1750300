/* Operations on a branch's work. */
#include "server/operations.h"

#include "base/record.h"
#include "review/review.h"
#include "review/sync.h"

static void count(struct job *job, struct branch *branch, const json_t *args UNUSED)
{
    sync_branch(job, branch);
}

static void op_status(struct request *request)
{
    request->cancels_job = true;
    operation_on_branch(request, NULL, count);
}

static void diff(struct job *job, struct branch *branch, const json_t *args)
{
    review_diff(job, branch, record_bool(args, "stat"));
}

static void op_diff(struct request *request)
{
    request->cancels_job = true;
    operation_on_branch(request, NULL, diff);
}

static void fetch(struct job *job, struct branch *branch, const json_t *args UNUSED)
{
    review_fetch(job, branch);
}

static void op_fetch(struct request *request)
{
    operation_on_branch(request, "fetch", fetch);
}

static void serve(struct job *job, struct branch *branch, const json_t *args)
{
    AUTO_FREE char *path = record_unpack_bytes(json_object_get(args, "path"));
    review_serve(job, branch, path ? path : "");
}

static void op_serve(struct request *request)
{
    request->cancels_job = true;
    operation_on_branch(request, NULL, serve);
}

const struct operation review_operations[] = {
    {"review.status", op_status},
    {"review.diff", op_diff},
    {"review.fetch", op_fetch},
    {"review.serve", op_serve},
    {0},
};
