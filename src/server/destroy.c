#include "server/destroy.h"

#include "branch/record.h"
#include "builder/collect.h"
#include "review/archive.h"
#include "review/remote.h"
#include "review/sync.h"
#include "server/checkpoint.h"

struct destruction {
    struct branch *branch;
    bool force;
    bool forgotten;
};

static void save_work(struct job *job, void *state)
{
    const struct destruction *destruction = state;
    archive_save(job, destruction->branch, destruction->force, false);
}

static void remove_remotes(struct job *job, void *state)
{
    struct branch *branch = *(struct branch **)state;
    for (size_t i = 0; i < branch->repo_count; i++)
        remote_remove(job, branch, &branch->repos[i]);
}

/*
 * While the record is still there: after a crash, the next server can add a missing remote again,
 * but would know of no checkout to take one from. A checkout that refuses holds nothing up.
 */
static void leave_checkouts(struct job *job, void *state)
{
    static const struct step finally[] = {{NULL, remove_remotes}, {0}};
    static const struct routine routine = {sizeof(struct branch *), .finally = finally};
    job_commit(job);
    *(struct branch **)job_call(job, &routine) = ((struct destruction *)state)->branch;
}

/* The record goes before the rest: what an interruption leaves is collected at the next start. */
static void forget(struct job *job, void *state)
{
    struct destruction *destruction = state;
    struct branch *branch = destruction->branch;
    destruction->forgotten = branch_forget(branch, job_error(job));
    if (destruction->forgotten)
        branch_set_activity(branch, ACTIVITY_DESTROYING);
}

static void remove_machine(struct job *job, void *state)
{
    struct branch *branch = ((struct destruction *)state)->branch;
    branch->engine->ops->destroy(branch->engine, job, branch->id);
    checkpoint_remove_all(job, branch);
}

static void remove_refs(struct job *job, void *state)
{
    const struct destruction *destruction = state;
    if (destruction->forgotten)
        remote_forget_store(job, destruction->branch);
}

static void remove_branch(struct job *job, void *state)
{
    const struct destruction *destruction = state;
    struct core *core = destruction->branch->core;
    if (destruction->forgotten) {
        branch_remove(destruction->branch, job);
        collect_everywhere(core);
    }
}

struct job *destroy_branch(struct branch *branch, bool force)
{
    static const struct step steps[] = {{NULL, save_work},
                                        {NULL, leave_checkouts},
                                        {NULL, forget},
                                        {"Removing", remove_machine},
                                        {0}};
    static const struct step finally[] = {{NULL, remove_refs}, {NULL, remove_branch}, {0}};
    static const struct routine routine = {sizeof(struct destruction), steps, NULL, finally};
    if (force)
        jobs_cancel(branch->core->jobs, branch->id, NULL, "the branch is being destroyed");
    else
        sync_interrupt(branch, SYNC_ASKED, "the branch is being destroyed");
    struct job *job = branch_job(branch, "destroy");
    *(struct destruction *)job_call(job, &routine) = (struct destruction){branch, force};
    return job;
}
