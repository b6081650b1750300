#include "server/destroy.h"

#include "branch/record.h"
#include "review/remote.h"
#include "review/sync.h"
#include "template/image.h"

struct destruction {
    struct branch *branch;
    bool force;
    bool checking, forgotten;
};

static void look_for_work(struct job *job, void *state)
{
    struct destruction *destruction = state;
    destruction->checking = !destruction->force && destruction->branch->repo_count;
    if (destruction->checking)
        sync_branch(job, destruction->branch);
}

static void refuse_if_unfetched(struct job *job, void *state)
{
    struct destruction *destruction = state;
    const char *name = destruction->branch->name;
    AUTO_FREE char *unfetched =
        destruction->checking ? sync_describe_unfetched(destruction->branch->work) : NULL;
    destruction->checking = false;
    if (!unfetched)
        return;
    AUTO_FREE char *remedy = mem_printf(
        "Keep it with `coppice fetch %s`, or discard it with `coppice destroy --force %s`.", name,
        name);
    error_set(job_error(job), remedy, "%s has unfetched work: %s", name, unfetched);
}

/* The record goes first: whatever an interruption leaves is then collected at the next start. */
static void forget(struct job *job, void *state)
{
    struct destruction *destruction = state;
    job_commit(job);
    destruction->forgotten = branch_forget(destruction->branch, job_error(job));
    if (destruction->forgotten)
        branch_set_activity(destruction->branch, ACTIVITY_DESTROYING);
}

static void remove_machine(struct job *job, void *state)
{
    struct branch *branch = ((struct destruction *)state)->branch;
    branch->core->engine->ops->destroy(branch->core->engine, job, branch->id);
}

static void remove_remotes(struct job *job, void *state)
{
    const struct destruction *destruction = state;
    for (size_t i = 0; destruction->forgotten && i < destruction->branch->repo_count; i++)
        remote_remove(job, destruction->branch, &destruction->branch->repos[i]);
    if (destruction->forgotten)
        remote_forget_store(job, destruction->branch);
}

static void remove_branch(struct job *job, void *state)
{
    const struct destruction *destruction = state;
    struct core *core = destruction->branch->core;
    if (destruction->checking)
        job_advise(job, "Nothing was destroyed. --force destroys it without a look at its work.");
    if (destruction->forgotten) {
        branch_remove(destruction->branch, job);
        image_collect(core);
    }
}

struct job *destroy_branch(struct branch *branch, bool force)
{
    static const struct step steps[] = {{NULL, look_for_work},
                                        {NULL, refuse_if_unfetched},
                                        {NULL, forget},
                                        {"Removing", remove_machine},
                                        {0}};
    static const struct step finally[] = {{NULL, remove_remotes}, {NULL, remove_branch}, {0}};
    static const struct routine routine = {sizeof(struct destruction), steps, NULL, finally};
    if (force)
        jobs_cancel(branch->core->jobs, branch->id, NULL, "the branch is being destroyed");
    struct job *job = branch_job(branch, "destroy");
    *(struct destruction *)job_call(job, &routine) = (struct destruction){branch, force};
    return job;
}
