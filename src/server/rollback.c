#include "server/rollback.h"

#include "base/record.h"
#include "branch/power.h"
#include "branch/record.h"
#include "branch/trash.h"
#include "builder/collect.h"
#include "review/attempt.h"
#include "review/git.h"
#include "review/shown.h"
#include "server/checkpoint.h"
#include "server/discard.h"
#include "server/purge.h"

struct rollback {
    struct discard discard;
    json_t *checkpoint;
    char *kept_id;       /* of the branch that gets the files which are replaced */
    struct branch *copy; /* that branch, until the trash has taken it */
    struct error ignored;
};

static void free_rollback(void *state)
{
    struct rollback *rollback = state;
    discard_free(&rollback->discard);
    json_decref(rollback->checkpoint);
    free(rollback->kept_id);
    error_clear(&rollback->ignored);
}

static void prepare(struct job *job, void *state)
{
    discard_prepare(job, &((struct rollback *)state)->discard);
}

static void copy_refs(struct job *job, void *state)
{
    const struct rollback *rollback = state;
    const struct branch *branch = rollback->discard.branch;
    for (size_t i = 0; i < branch->repo_count; i++)
        git_copy_refs(job, branch->core, &branch->repos[i], &rollback->copy->repos[i], true);
}

/* What names the branch's own machines, pane or agent stays with the branch. */
static void copy_branch(struct job *job, void *state)
{
    struct rollback *rollback = state;
    const struct branch *branch = rollback->discard.branch;
    job_commit(job);
    if (!rollback->discard.keep)
        return;
    struct branch *copy = rollback->copy = branch_copy(branch, rollback->kept_id);
    for (const char *const *key = LIST("checkpoints", "mcp", "ports", "task"); *key; key++)
        json_object_del(copy->settings, *key);
    for (size_t i = 0; i < copy->repo_count; i++) {
        free(copy->repos[i].key);
        copy->repos[i].key = mem_printf("%s-%zu", copy->id, i);
    }
    attempt_start(job, branch->core->jobs,
                  (struct attempt){copy_refs, rollback,
                                   .failure = rollback->discard.force ? &rollback->ignored : NULL});
}

/* Before there are any files under its id, or a crash would leave them to the collector. */
static void record_copy(struct job *job, void *state)
{
    struct rollback *rollback = state;
    if (discard_keep(job, &rollback->discard, rollback->copy))
        rollback->copy = NULL;
}

static void mark_refs(struct job *job, void *state)
{
    shown_roll_back(job, ((struct rollback *)state)->discard.branch);
}

static void void_what_was_shown(struct job *job, void *state)
{
    struct rollback *rollback = state;
    attempt_start(job, rollback->discard.branch->core->jobs,
                  (struct attempt){mark_refs, rollback,
                                   .failure = rollback->discard.force ? &rollback->ignored : NULL});
}

static void replace_files(struct job *job, void *state)
{
    const struct rollback *rollback = state;
    struct branch *branch = rollback->discard.branch;
    if (rollback->discard.was_running)
        branch_set_activity(branch, ACTIVITY_STARTING);
    branch->engine->ops->restore(
        branch->engine, job, branch->id, record_text(rollback->checkpoint, "machine"),
        trash_find(branch->core, rollback->kept_id) ? rollback->kept_id : NULL);
}

static void restore_bases(struct job *job, void *state)
{
    const struct rollback *rollback = state;
    struct branch *branch = rollback->discard.branch;
    for (size_t i = 0; i < branch->repo_count; i++) {
        const json_t *base = json_array_get(json_object_get(rollback->checkpoint, "bases"), i);
        if (json_is_string(base))
            mem_replace(&branch->repos[i].base, json_string_value(base));
    }
    json_decref(branch->work);
    branch->work = NULL;
    branch_save(branch, job_error(job));
}

static void conclude(struct job *job, void *state)
{
    const struct rollback *rollback = state;
    struct branch *branch = rollback->discard.branch;
    if (!trash_find(branch->core, rollback->kept_id))
        collect_on(branch->core, branch->engine);
    discard_conclude(job, branch->core, rollback->kept_id);
}

static void start_again(struct job *job, void *state)
{
    const struct rollback *rollback = state;
    if (rollback->discard.was_running)
        power_start(job, rollback->discard.branch);
}

/* A copy that never got into the trash, or never got its files, is of no use. */
static void settle(struct job *job, void *state)
{
    const struct rollback *rollback = state;
    struct branch *branch = rollback->discard.branch;
    struct branch *kept = trash_find(branch->core, rollback->kept_id);
    if (kept && !trash_has_files(kept))
        purge_branch(kept, job_error(job));
    if (rollback->copy && !purge_branch(rollback->copy, job_error(job)))
        branch_free(rollback->copy);
    branch_set_activity(branch, ACTIVITY_NONE);
}

void rollback_branch(struct job *job, struct branch *branch, const char *label, bool force)
{
    static const struct step steps[] = {{NULL, prepare},
                                        {NULL, copy_branch},
                                        {NULL, record_copy},
                                        {NULL, void_what_was_shown},
                                        {"Restoring its files", replace_files},
                                        {NULL, restore_bases},
                                        {NULL, conclude},
                                        {NULL, start_again},
                                        {0}};
    static const struct step finally[] = {{NULL, settle}, {0}};
    static const struct routine routine = {sizeof(struct rollback), steps, NULL, finally,
                                           free_rollback};
    json_t *checkpoint = checkpoint_find(branch, label, job_error(job));
    if (checkpoint)
        *(struct rollback *)job_call(job, &routine) =
            (struct rollback){{branch, force, .rollback = true, .keep = true},
                              json_incref(checkpoint),
                              record_new_id()};
}
