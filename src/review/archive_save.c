/* Saving a branch's git work before it is destroyed or rolled back. */
#include "base/file.h"
#include "base/saver.h"
#include "review/archive.h"
#include "review/count.h"
#include "review/git.h"
#include "review/remote.h"
#include "review/results.h"

enum { PATIENCE = 300, FORCED_PATIENCE = 15 }; /* in seconds */

struct saving {
    struct branch *branch;
    char *id; /* NULL for a check */
    bool force, survives;
    struct work copy;
    struct error failure;
};

static void look_and_count(struct job *job, struct saving *saving)
{
    if (saving->id) {
        sync_before_loss(job, saving->branch);
        count_work(job, saving->branch);
    } else {
        sync_branch(job, saving->branch);
    }
}

SUBROUTINE(look_steps, struct saving, .steps = {{NULL, look_and_count}});

static void try_look(struct job *job, struct saving *saving)
{
    struct job *look =
        job_child(job, (struct child_job){.seconds = saving->force ? FORCED_PATIENCE : PATIENCE,
                                          .failure = &saving->failure});
    look_steps(look, saving);
    job_set_priority(look, saving->branch->id, JOB_INTERRUPTIBLE);
}

static void refuse_or_note(struct job *job, struct saving *saving)
{
    if (saving->failure.message && saving->force)
        job_note(job, "not all work was saved: %s", saving->failure.message);
    else if (saving->failure.message)
        error_set(job_error(job),
                  "Its files are untouched. Mend that, or copy it out with `coppice cp`; --force "
                  "goes on without it.",
                  "cannot save the work in %s: %s", saving->branch->name, saving->failure.message);
    error_clear(&saving->failure);
}

static void check_look(struct job *job, struct saving *saving)
{
    const struct strv *left_out = &count_summary(saving->branch)->left_out;
    AUTO_FREE char *names = strv_join(left_out, ", ");
    if (left_out->count && !saving->failure.message)
        error_set(&saving->failure, NULL, "git cannot capture %s", names);
    refuse_or_note(job, saving);
}

/* After a failed look, this keeps what the one before it found. */
static void copy_refs(struct job *job, struct saving *saving)
{
    struct work *copy = &saving->copy;
    work_from_branch(copy, saving->branch);
    mem_replace(&copy->id, saving->id);
    for (size_t i = 0; i < copy->repo_count; i++) {
        free(copy->repos[i].key);
        copy->repos[i].key = mem_printf("%s-%zu", copy->id, i);
        git_copy_refs(job, copy->core, &saving->branch->repos[i], &copy->repos[i], true);
    }
}

static void write_record(struct job *job, struct saving *saving)
{
    const struct work *copy = &saving->copy;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct work_summary captured = *count_summary(saving->branch);
    captured.left_out = (struct strv){0};
    AUTO_FREE char *unfetched = results_describe_work(&captured);
    json_auto_t *record = saved_work_write_all(
        &(struct saved_work){copy->name, (double)now.tv_sec + (double)now.tv_nsec / 1e9, unfetched,
                             copy->repos, copy->repo_count});
    AUTO_FREE char *folder = mem_printf("%s/saved", copy->core->paths->data);
    AUTO_FREE char *path = archive_path(copy->core, copy->id);
    AUTO_FREE char *name =
        saving->survives ? archive_long_name(copy->name, copy->id) : mem_strdup(copy->name);
    if (file_make_dirs(folder, 0700, job_error(job)) &&
        saver_save(copy->core->saver, path, ARCHIVE_FORMAT, record, job_error(job)) && unfetched)
        job_note(job, "saved %s; `coppice diff %s` and `coppice fetch %s` work for %d days",
                 unfetched, name, name, ARCHIVE_DAYS);
    saver_await(copy->core->saver, job);
}

SUBROUTINE(record_steps, struct saving, .steps = {{NULL, copy_refs}, {NULL, write_record}});

static void try_to_record(struct job *job, struct saving *saving)
{
    record_steps(job_child(job, (struct child_job){.failure = &saving->failure}), saving);
}

/* No record names these refs, so nothing else would remove them. */
static void drop_unrecorded_refs(struct job *job, struct saving *saving)
{
    AUTO_FREE char *path = archive_path(saving->branch->core, saving->id);
    for (size_t i = 0; i < saving->copy.repo_count && !file_exists(path); i++)
        remote_forget_refs(job, saving->copy.core, &saving->copy.repos[i]);
}

static void free_saving(struct saving *saving)
{
    free(saving->id);
    work_free(&saving->copy);
    error_clear(&saving->failure);
}

ROUTINE(archive_check_steps, struct saving,
        .steps = {{"Checking its work", try_look}, {NULL, check_look}}, .free_state = free_saving);

void archive_check(struct job *job, struct branch *branch)
{
    if (branch->repo_count)
        archive_check_steps(job, (struct saving){branch});
    else
        sync_before_loss(job, branch);
}

ROUTINE(archive_save_steps, struct saving,
        .steps = {{"Saving its work", try_look},
                  {NULL, check_look},
                  {NULL, try_to_record},
                  {NULL, refuse_or_note}},
        .finally = {{NULL, drop_unrecorded_refs}}, .free_state = free_saving);

void archive_save(struct job *job, struct branch *branch, const char *id, bool force, bool survives)
{
    if (branch->repo_count)
        archive_save_steps(job, (struct saving){branch, mem_strdup(id), force, survives});
}
