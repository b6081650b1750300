#include "server/operations.h"

#include "base/text.h"
#include "branch/power.h"

operation_fn *operation_find(const char *name)
{
    static const struct operation *const tables[] = {
        server_operations,   host_operations,    branch_operations, review_operations,
        template_operations, network_operations, pane_operations,   agent_operations,
        task_operations,     ssh_operations,     port_operations,
    };
    for (size_t i = 0; i < COUNT(tables); i++)
        for (const struct operation *operation = tables[i]; operation->name; operation++)
            if (text_equal(operation->name, name))
                return operation->run;
    return NULL;
}

struct work {
    struct branch *branch;
    branch_work_fn *run;
    json_t *args;
};

static void run_work(struct job *job, void *state)
{
    const struct work *work = state;
    work->run(job, work->branch, work->args);
}

static void free_work(void *state)
{
    json_decref(((struct work *)state)->args);
}

static struct job *queue_work(struct branch *branch, const char *verb, branch_work_fn *run,
                              json_t *args)
{
    static const struct step steps[] = {{NULL, run_work}, {0}};
    static const struct routine routine = {sizeof(struct work), steps, .free_state = free_work};
    struct job *job = branch_job(branch, verb);
    *(struct work *)job_call(job, &routine) = (struct work){branch, run, json_incref(args)};
    return job;
}

void operation_on_branch(struct request *request, const char *verb, branch_work_fn *run)
{
    struct branch *branch = request_branch(request);
    if (branch)
        request_follow(request, queue_work(branch, verb, run, request->args));
}

struct readiness {
    struct core *core;
    char *id;
    bool start;
};

static void start_branch(struct job *job, struct branch *branch, const json_t *args UNUSED)
{
    power_start(job, branch);
}

struct branch *operation_find_again(struct job *job, const struct core *core, const char *id)
{
    struct branch *branch = branch_by_id(core, id);
    if (!branch)
        error_set(job_error(job), NULL, "%s no longer exists", job_info(job)->subject);
    return branch;
}

static void start_if_stopped(struct job *job, void *state)
{
    const struct readiness *readiness = state;
    struct branch *branch = operation_find_again(job, readiness->core, readiness->id);
    if (branch && readiness->start && !text_equal(branch_status(branch), "running"))
        job_await(job, queue_work(branch, "start", start_branch, NULL));
}

static void await_usable(struct job *job, void *state)
{
    const struct readiness *readiness = state;
    struct branch *branch = operation_find_again(job, readiness->core, readiness->id);
    if (branch)
        branch_await(branch, job, BRANCH_USABLE);
}

static void free_readiness(void *state)
{
    free(((struct readiness *)state)->id);
}

struct job *operation_when_usable(struct branch *branch, bool start)
{
    static const struct step steps[] = {{NULL, start_if_stopped}, {NULL, await_usable}, {0}};
    static const struct routine routine = {sizeof(struct readiness), steps,
                                           .free_state = free_readiness};
    struct job *job = job_new(branch->core->jobs, NULL, branch->name, NULL);
    *(struct readiness *)job_call(job, &routine) =
        (struct readiness){branch->core, mem_strdup(branch->id), start};
    return job;
}
