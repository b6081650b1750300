/* Operations on branches. */
#include "server/operations.h"

#include "base/record.h"
#include "branch/power.h"
#include "server/create.h"
#include "server/destroy.h"
#include "server/relay.h"
#include "server/state.h"

static void op_create(struct request *request)
{
    request_follow(request, create_branch(&request->server->core, request->args, &request->error));
}

static void op_list(struct request *request)
{
    request_reply(request,
                  json_pack("{so so}", "branches", state_describe_branches(request->server),
                            "notes", record_pack_list(strv_list(&request->server->core.problems))));
}

static void start(struct job *job, struct branch *branch, const json_t *args UNUSED)
{
    power_start(job, branch);
}

static void op_start(struct request *request)
{
    operation_on_branch(request, "start", start);
}

static void stop(struct job *job, struct branch *branch, const json_t *args)
{
    power_stop(job, branch, record_bool(args, "force"));
}

static void op_stop(struct request *request)
{
    const struct branch *branch = request_branch(request);
    if (branch && record_bool(request->args, "force") && branch->activity != ACTIVITY_CREATING)
        jobs_cancel(branch->core->jobs, branch->id, NULL, "the branch is being stopped");
    operation_on_branch(request, "stop", stop);
}

static void op_destroy(struct request *request)
{
    struct branch *branch = request_branch(request);
    if (branch)
        request_follow(request, destroy_branch(branch, record_bool(request->args, "force")));
}

static void op_wait(struct request *request)
{
    struct branch *branch = request_branch(request);
    request->cancels_job = true;
    if (branch)
        request_follow(request, operation_when_usable(branch, record_bool(request->args, "start")));
}

const struct operation branch_operations[] = {
    {"branch.create", op_create},   {"branch.list", op_list},
    {"branch.start", op_start},     {"branch.stop", op_stop},
    {"branch.destroy", op_destroy}, {"branch.wait", op_wait},
    {"exec", relay_request},        {0},
};
