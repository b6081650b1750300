#include "lifecycle/rollback.h"

#include "base/record.h"
#include "branch/power.h"
#include "branch/record.h"
#include "branch/trash.h"
#include "builder/collect.h"
#include "lifecycle/checkpoint.h"
#include "lifecycle/discard.h"
#include "lifecycle/purge.h"
#include "review/count.h"
#include "review/git.h"
#include "review/shown.h"

struct rollback {
    struct discard discard;
    struct checkpoint checkpoint;
    char *kept_id;       /* of the branch that gets the files which are replaced */
    struct branch *copy; /* that branch, until the trash has taken it */
    struct error ignored;
};

static void free_rollback(struct rollback *rollback)
{
    discard_free(&rollback->discard);
    checkpoint_free(&rollback->checkpoint);
    free(rollback->kept_id);
    error_clear(&rollback->ignored);
}

static void prepare(struct job *job, struct rollback *rollback)
{
    discard_prepare(job, &rollback->discard);
}

static void copy_refs(struct job *job, struct rollback *rollback)
{
    const struct branch *branch = rollback->discard.branch;
    for (size_t i = 0; i < branch->repo_count; i++)
        git_copy_refs(job, branch->core, &branch->repos[i], &rollback->copy->repos[i], true);
}

SUBROUTINE(copy_refs_steps, struct rollback, .steps = {{NULL, copy_refs}});

/* A job whose failure a forced rollback passes over. */
static struct job *unless_forced(struct job *job, struct rollback *rollback)
{
    return job_child(
        job, (struct child_job){.failure = rollback->discard.force ? &rollback->ignored : NULL});
}

static void make_copy(struct job *job, struct rollback *rollback)
{
    const struct branch *branch = rollback->discard.branch;
    job_commit(job);
    if (!rollback->discard.keep)
        return;
    struct branch *copy = rollback->copy = branch_copy(branch, rollback->kept_id);
    setting_set_narrow(copy, SETTING_WITH_FILES);
    for (size_t i = 0; i < copy->repo_count; i++)
        branch_repo_set_key(&copy->repos[i], copy->id, i);
    copy_refs_steps(unless_forced(job, rollback), rollback);
}

/* Before there are any files under its id, or a crash would leave them to the collector. */
static void record_copy(struct job *job, struct rollback *rollback)
{
    if (discard_keep(job, &rollback->discard, rollback->copy))
        rollback->copy = NULL;
}

static void mark_refs(struct job *job, struct rollback *rollback)
{
    shown_roll_back(job, rollback->discard.branch);
}

SUBROUTINE(mark_refs_steps, struct rollback, .steps = {{NULL, mark_refs}});

static void invalidate_shown(struct job *job, struct rollback *rollback)
{
    mark_refs_steps(unless_forced(job, rollback), rollback);
}

static void replace_files(struct job *job, struct rollback *rollback)
{
    struct branch *branch = rollback->discard.branch;
    if (rollback->discard.was_running)
        branch_set_activity(branch, STATUS_STARTING);
    branch->engine->ops->restore(branch->engine, job, branch->id, rollback->checkpoint.machine,
                                 trash_find(branch->core, rollback->kept_id) ? rollback->kept_id
                                                                             : NULL);
}

static void restore_bases(struct job *job, struct rollback *rollback)
{
    struct branch *branch = rollback->discard.branch;
    for (size_t i = 0; i < branch->repo_count; i++) {
        const json_t *base = json_array_get(rollback->checkpoint.bases, i);
        if (json_is_string(base))
            mem_replace(&branch->repos[i].base, json_string_value(base));
    }
    mem_replace(checkpoint_followed(branch),
                rollback->checkpoint.turn ? rollback->checkpoint.label : NULL);
    *power_keeps_tmp(branch) = true;
    count_forget(branch);
    branch_save_in(job, branch);
}

static void conclude(struct job *job, struct rollback *rollback)
{
    struct branch *branch = rollback->discard.branch;
    if (!trash_find(branch->core, rollback->kept_id))
        collect_on(branch->core, branch->engine);
    discard_conclude(job, branch->core, rollback->kept_id);
}

static void start_again(struct job *job, struct rollback *rollback)
{
    if (rollback->discard.was_running)
        power_start(job, rollback->discard.branch);
}

/* A copy that never got into the trash, or never got its files, is of no use. */
static void settle(struct job *job, struct rollback *rollback)
{
    struct branch *branch = rollback->discard.branch;
    struct branch *kept = trash_find(branch->core, rollback->kept_id);
    if (kept && !trash_has_files(kept))
        purge_branch(kept, job_error(job));
    if (rollback->copy && !purge_branch(rollback->copy, job_error(job)))
        branch_free(rollback->copy);
    branch_set_activity(branch, STATUS_IDLE);
}

ROUTINE(rollback_branch_steps, struct rollback,
        .steps = {{NULL, prepare},
                  {NULL, make_copy},
                  {NULL, record_copy},
                  {NULL, invalidate_shown},
                  {"Restoring its files", replace_files},
                  {NULL, restore_bases},
                  {NULL, conclude},
                  {NULL, start_again}},
        .finally = {{NULL, settle}}, .free_state = free_rollback);

void rollback_branch(struct job *job, struct branch *branch, const char *label, bool force)
{
    const struct checkpoint *checkpoint = checkpoint_find(branch, label, job_error(job));
    if (checkpoint)
        rollback_branch_steps(job,
                              (struct rollback){{branch, force, .rollback = true, .keep = true},
                                                checkpoint_copy(checkpoint),
                                                record_new_id()});
}

static void collect(struct job *job UNUSED, struct rollback *rollback)
{
    collect_on(rollback->discard.branch->core, rollback->discard.branch->engine);
}

ROUTINE(rollback_files_steps, struct rollback,
        .steps = {{NULL, invalidate_shown},
                  {"Restoring its files", replace_files},
                  {NULL, restore_bases},
                  {NULL, collect}},
        .free_state = free_rollback);

void rollback_files(struct job *job, struct branch *branch, const struct checkpoint *checkpoint)
{
    job_commit(job);
    rollback_files_steps(job, (struct rollback){{branch}, checkpoint_copy(checkpoint)});
}
