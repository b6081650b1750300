#include "lifecycle/destroy.h"

#include "branch/record.h"
#include "branch/trash.h"
#include "lifecycle/discard.h"
#include "lifecycle/purge.h"
#include "review/remote.h"

struct destruction {
    struct discard discard; /* its branch is NULL once that is gone */
    struct core *core;
    char *id;
    bool removed_remotes;
};

static void free_destruction(struct destruction *destruction)
{
    discard_free(&destruction->discard);
    free(destruction->id);
}

static void prepare(struct job *job, struct destruction *destruction)
{
    discard_prepare(job, &destruction->discard);
}

SUBROUTINE(remove_remotes_steps, struct branch, .finally = {{NULL, remote_remove_all}});

/*
 * Runs before the branch is removed, because recovery after a crash adds a live branch's missing
 * remote but never removes one. A failure here does not stop the destroy.
 */
static void remove_remotes(struct job *job, struct destruction *destruction)
{
    job_commit(job);
    destruction->removed_remotes = true;
    remove_remotes_steps(job, destruction->discard.branch);
}

static void restore_remotes(struct job *job, struct destruction *destruction)
{
    struct branch *branch = destruction->discard.branch;
    for (size_t i = 0; branch && destruction->removed_remotes && i < branch->repo_count; i++)
        remote_put_back(job, branch, &branch->repos[i]);
}

/* One step, so that nothing can write the live branch's record after the copy has replaced it. */
static void trash_or_purge(struct job *job, struct destruction *destruction)
{
    struct discard *discard = &destruction->discard;
    struct branch *branch = discard->branch;
    struct branch *copy = branch_copy(branch, branch->id);
    discard->keep = discard->keep && trash_has_files(copy);
    bool kept = discard_keep(job, discard, copy);
    if (!kept && (job_error(job)->message || !purge_branch(copy, job_error(job)))) {
        branch_free(copy);
        return;
    }
    struct obstacle obstacle = branch_obstacle(branch);
    if (obstacle.reason && trash_has_files(branch) && (!kept || branch_is_running(branch)))
        job_note(job, "%s when %s is back",
                 kept ? "it will be stopped" : "its files will be removed", branch->engine->host);
    branch_set_activity(branch, STATUS_DESTROYING);
    branch_remove(branch, job);
    discard->branch = NULL;
}

static void conclude(struct job *job, struct destruction *destruction)
{
    discard_conclude(job, destruction->core, destruction->id);
}

ROUTINE(
    destroy_branch_steps, struct destruction,
    .steps = {{NULL, prepare}, {NULL, remove_remotes}, {NULL, trash_or_purge}, {NULL, conclude}},
    .undo = {{NULL, restore_remotes}}, .free_state = free_destruction);

struct job *destroy_branch(struct branch *branch, unsigned flags)
{
    if (flags & DESTROY_FORCE)
        jobs_cancel(branch->core->jobs, branch->id, NULL, "the branch is being destroyed");
    else
        branch_preempt(branch, JOB_INTERRUPTIBLE, "the branch is being destroyed");
    struct job *job = branch_job(branch, "destroy");
    destroy_branch_steps(job, (struct destruction){{branch, .force = flags & DESTROY_FORCE,
                                                    .keep = !(flags & DESTROY_PURGE)},
                                                   branch->core,
                                                   mem_strdup(branch->id)});
    return job;
}
