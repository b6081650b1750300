#include "lifecycle/discard.h"

#include "base/record.h"
#include "base/saver.h"
#include "base/text.h"
#include "branch/power.h"
#include "branch/record.h"
#include "branch/retention.h"
#include "branch/trash.h"
#include "lifecycle/checkpoint.h"
#include "lifecycle/disk.h"
#include "lifecycle/purge.h"
#include "review/archive.h"

#include <time.h>

/* In seconds. */
enum {
    FORCED_TIMEOUT = 30,  /* with a host that has stopped answering */
    SHUTDOWN_TIMEOUT = 3, /* with a local container, which loses no written data if it is killed */
};

#define CANNOT_KEEP "`coppice clean` makes room; --force goes on without keeping them."

void discard_free(struct discard *discard)
{
    free(discard->saved);
    error_clear(&discard->failure);
}

/* A job for what may fail: its error becomes discard->failure. */
static struct job *attempt(struct job *job, struct discard *discard, int seconds)
{
    return job_child(job, (struct child_job){.seconds = seconds, .failure = &discard->failure});
}

static void fail_to_keep(struct job *job, const struct branch *branch, const struct error *cause)
{
    error_set(job_error(job), CANNOT_KEEP, "cannot keep the files of %s: %s", branch->name,
              cause->message);
}

static void reach_host(struct job *job, struct discard *discard)
{
    power_reach(job, discard->branch->engine);
}

SUBROUTINE(reach_host_steps, struct discard, .steps = {{NULL, reach_host}});

/* A destroy goes on if the host is known to be down, but waits while its status is unknown. */
static void refresh_status(struct job *job, struct discard *discard)
{
    if (discard->rollback)
        reach_host(job, discard);
    else if (branch_obstacle(discard->branch).passing)
        reach_host_steps(attempt(job, discard, 0), discard);
}

/* Writing the record again finds a full disk now, while nothing has been changed. */
static void check_beforehand(struct job *job, struct discard *discard)
{
    struct branch *branch = discard->branch;
    struct retention retention;
    AUTO_ERROR struct error problem = {0};
    error_clear(&discard->failure);
    retention_load(branch->core->paths, &retention, NULL);
    discard->keep = discard->keep && retention.days;
    if (discard->force)
        return;
    if (discard->keep && !branch_save(branch, &problem))
        fail_to_keep(job, branch, &problem);
    else if (branch_is_running(branch))
        archive_check(job, branch);
}

/* A shutdown lets git and databases finish, and a virtual machine write out what it has cached. */
static void shut_down(struct job *job, struct discard *discard)
{
    struct branch *branch = discard->branch;
    power_stop(job, branch, discard->force || (!discard->keep && !branch->vm));
}

SUBROUTINE(shut_down_steps, struct discard, .steps = {{NULL, shut_down}});

static void stop(struct job *job, struct discard *discard)
{
    struct branch *branch = discard->branch;
    discard->was_running = branch_is_running(branch);
    discard->was_paused = branch_is_paused(branch);
    bool local_container = !branch->engine->can.remote && !branch->vm;
    int seconds = local_container ? SHUTDOWN_TIMEOUT : discard->force ? FORCED_TIMEOUT : 0;
    if (!branch_obstacle(branch).reason)
        shut_down_steps(attempt(job, discard, seconds), discard);
}

/* A local stop that is cut short kills. On a host that is out of reach, purge.c stops it later. */
static void check_stop(struct job *job, struct discard *discard)
{
    if (discard->failure.message && !discard->force && branch_is_running(discard->branch) &&
        !branch_obstacle(discard->branch).reason)
        error_copy(job_error(job), &discard->failure);
    error_clear(&discard->failure);
}

static void save_work(struct job *job, struct discard *discard)
{
    archive_save(job, discard->branch, discard->saved, discard->force, discard->rollback);
}

SUBROUTINE(save_work_steps, struct discard, .steps = {{NULL, save_work}});

static void try_to_save(struct job *job, struct discard *discard)
{
    save_work_steps(attempt(job, discard, 0), discard);
}

static void start_again_if_unsaved(struct job *job, struct discard *discard)
{
    if (discard->failure.message && discard->was_running && !discard->was_paused &&
        !branch_obstacle(discard->branch).reason)
        power_start(job, discard->branch);
}

static void refuse_if_unsaved(struct job *job, struct discard *discard)
{
    if (discard->failure.message)
        error_copy(job_error(job), &discard->failure);
}

static void measure(struct job *job, struct discard *discard)
{
    struct branch *branch = discard->branch;
    AUTO_STRV struct strv machines = STRV_OF(branch->id);
    if (!discard->rollback)
        checkpoint_machines(branch, &machines);
    branch->engine->ops->measure(branch->engine, job, &machines, false, &discard->size);
}

SUBROUTINE(measure_steps, struct discard, .steps = {{NULL, measure}});

/* If that fails, the size stays unknown. */
static void try_to_measure(struct job *job, struct discard *discard)
{
    if (discard->keep && !branch_obstacle(discard->branch).reason)
        measure_steps(attempt(job, discard, discard->force ? FORCED_TIMEOUT : 0), discard);
}

SUBROUTINE(discard_prepare_steps, struct discard,
           .steps = {{NULL, refresh_status},
                     {NULL, check_beforehand},
                     {"Shutting down", stop},
                     {NULL, check_stop},
                     {"Saving its work", try_to_save},
                     {NULL, start_again_if_unsaved},
                     {NULL, refuse_if_unsaved},
                     {"Measuring its files", try_to_measure}});

void discard_prepare(struct job *job, struct discard *discard)
{
    discard->saved = record_new_id();
    discard->size = -1;
    discard_prepare_steps(job, discard);
}

bool discard_keep(struct job *job, const struct discard *discard, struct branch *copy)
{
    if (!discard->keep)
        return false;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct trashed trashed = {(double)now.tv_sec + (double)now.tv_nsec / 1e9, discard->saved,
                              discard->size, discard->rollback,
                              discard->was_running && !discard->was_paused};
    AUTO_ERROR struct error problem = {0};
    if (trash_add(copy, trashed, &problem)) {
        saver_await(copy->core->saver, job);
        return true;
    }
    if (discard->force)
        job_note(job, "its files could not be kept: %s", problem.message);
    else
        fail_to_keep(job, copy, &problem);
    return false;
}

static void note_restore(struct job *job, const struct branch *branch)
{
    const struct trashed *trashed = branch->trashed;
    AUTO_FREE char *name = archive_name_of(branch);
    AUTO_ERROR struct error problem = {0};
    struct retention retention;
    bool config_ok = retention_load(branch->core->paths, &retention, &problem);
    int64_t days = retention_until(retention, 0, trashed->size) / (24 * 60 * 60);
    job_result(job, "restore", json_string(name));
    job_note(job, "`coppice restore %s` %s for up to %d day%s", name,
             trashed->rolled_back ? "brings back the replaced files" : "undoes this", (int)days,
             text_plural(days));
    if (!config_ok)
        job_note(job, "nothing expires from the trash until this is mended: %s", problem.message);
    else if (trashed->size >= 0 && retention_is_oversize(retention, trashed->size))
        job_note(job,
                 "at %s it is larger than the trash's %s; to keep it longer, raise trash.size in "
                 "config.yaml",
                 text_format_size(trashed->size).text, text_format_size(retention.size).text);
    if (branch->engine->can.shares_disk && disk_is_low(branch->core))
        job_note(job, "the disk is low, so it may go within the hour; `coppice clean trash` frees "
                      "the space now");
}

void discard_conclude(struct job *job, struct core *core, const char *id)
{
    purge_overdue(core, job);
    /* With no room left, the user's next command needs the space that this one frees. */
    if (disk_reclaim(core, job))
        job_await(job, purge_completion(core, core->local));
    const struct branch *kept = trash_find(core, id);
    if (kept && trash_has_files(kept))
        note_restore(job, kept);
}
