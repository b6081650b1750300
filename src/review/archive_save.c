/* Saving a branch's git work before it is destroyed or rolled back. */
#include "base/file.h"
#include "base/saver.h"
#include "review/archive.h"
#include "review/count.h"
#include "review/git.h"
#include "review/remote.h"
#include "review/results.h"

enum { TIMEOUT = 300, FORCED_TIMEOUT = 15 }; /* in seconds */

struct work_save {
    struct branch *branch;
    char *id; /* NULL for a check */
    bool force, survives;
    struct work copy;
    struct error failure;
};

static void look_and_count(struct job *job, struct work_save *save)
{
    if (save->id) {
        sync_before_loss(job, save->branch);
        count_work(job, save->branch);
    } else {
        sync_branch(job, save->branch);
    }
}

SUBROUTINE(look_steps, struct work_save, .steps = {{NULL, look_and_count}});

static void try_look(struct job *job, struct work_save *save)
{
    struct job *look =
        job_child(job, (struct child_job){.seconds = save->force ? FORCED_TIMEOUT : TIMEOUT,
                                          .failure = &save->failure});
    look_steps(look, save);
    job_set_priority(look, save->branch->id, JOB_INTERRUPTIBLE);
}

static void refuse_or_note(struct job *job, struct work_save *save)
{
    if (save->failure.message && save->force)
        job_note(job, "not all work was saved: %s", save->failure.message);
    else if (save->failure.message)
        error_set(job_error(job),
                  "Its files are untouched. Mend that, or copy it out with `coppice cp`; --force "
                  "goes on without it.",
                  "cannot save the work in %s: %s", save->branch->name, save->failure.message);
    error_clear(&save->failure);
}

static void check_look(struct job *job, struct work_save *save)
{
    const struct strv *left_out = &count_summary(save->branch)->left_out;
    AUTO_FREE char *names = strv_join(left_out, ", ");
    if (left_out->count && !save->failure.message)
        error_set(&save->failure, NULL, "git cannot capture %s", names);
    refuse_or_note(job, save);
}

/* After a failed look, this keeps what the one before it found. */
static void copy_refs(struct job *job, struct work_save *save)
{
    struct work *copy = &save->copy;
    work_from_branch(copy, save->branch);
    mem_replace(&copy->id, save->id);
    for (size_t i = 0; i < copy->repo_count; i++) {
        branch_repo_set_key(&copy->repos[i], copy->id, i);
        git_copy_refs(job, copy->core, &save->branch->repos[i], &copy->repos[i], true);
    }
}

static void write_record(struct job *job, struct work_save *save)
{
    const struct work *copy = &save->copy;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct work_summary captured = *count_summary(save->branch);
    captured.left_out = (struct strv){0};
    AUTO_FREE char *unfetched = results_describe_work(&captured);
    json_auto_t *record = saved_work_write_all(
        &(struct saved_work){copy->name, (double)now.tv_sec + (double)now.tv_nsec / 1e9, unfetched,
                             copy->repos, copy->repo_count});
    AUTO_FREE char *folder = mem_printf("%s/saved", copy->core->paths->data);
    AUTO_FREE char *path = archive_path(copy->core, copy->id);
    AUTO_FREE char *name =
        save->survives ? archive_long_name(copy->name, copy->id) : mem_strdup(copy->name);
    if (file_make_dirs(folder, 0700, job_error(job)) &&
        saver_save(copy->core->saver, path, ARCHIVE_FORMAT, record, job_error(job)) && unfetched)
        job_note(job, "saved %s; `coppice diff %s` and `coppice fetch %s` work for %d days",
                 unfetched, name, name, ARCHIVE_DAYS);
    saver_await(copy->core->saver, job);
}

SUBROUTINE(record_steps, struct work_save, .steps = {{NULL, copy_refs}, {NULL, write_record}});

static void try_to_record(struct job *job, struct work_save *save)
{
    record_steps(job_child(job, (struct child_job){.failure = &save->failure}), save);
}

/* No record names these refs, so nothing else would remove them. */
static void drop_unrecorded_refs(struct job *job, struct work_save *save)
{
    AUTO_FREE char *path = archive_path(save->branch->core, save->id);
    for (size_t i = 0; i < save->copy.repo_count && !file_exists(path); i++)
        remote_forget_refs(job, save->copy.core, &save->copy.repos[i]);
}

static void free_save(struct work_save *save)
{
    free(save->id);
    work_free(&save->copy);
    error_clear(&save->failure);
}

ROUTINE(archive_check_steps, struct work_save,
        .steps = {{"Checking its work", try_look}, {NULL, check_look}}, .free_state = free_save);

void archive_check(struct job *job, struct branch *branch)
{
    if (branch->repo_count)
        archive_check_steps(job, (struct work_save){branch});
    else
        sync_before_loss(job, branch);
}

ROUTINE(archive_save_steps, struct work_save,
        .steps = {{"Saving its work", try_look},
                  {NULL, check_look},
                  {NULL, try_to_record},
                  {NULL, refuse_or_note}},
        .finally = {{NULL, drop_unrecorded_refs}}, .free_state = free_save);

void archive_save(struct job *job, struct branch *branch, const char *id, bool force, bool survives)
{
    if (branch->repo_count)
        archive_save_steps(job, (struct work_save){branch, mem_strdup(id), force, survives});
}
