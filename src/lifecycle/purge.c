#include "lifecycle/purge.h"

#include "base/log.h"
#include "branch/record.h"
#include "branch/retention.h"
#include "branch/trash.h"
#include "broker/common/journal.h"
#include "builder/collect.h"
#include "review/remote.h"

#include <time.h>

enum { TICKS_BETWEEN_CHECKS = 10 };

/* On a full disk git cannot even remove a ref until the files have gone. */
static void await_room(struct job *job, struct branch *branch)
{
    struct core *core = branch->core;
    job_await(job, purge_completion(core, core->local));
}

SUBROUTINE(purge_branch_steps, struct branch, .steps = {{NULL, await_room}},
           .finally = {{NULL, remote_forget_store}}, .free_state = branch_free);

bool purge_branch(struct branch *branch, struct error *error)
{
    struct core *core = branch->core;
    if (!branch_forget(branch, error))
        return false;
    trash_unlist(branch);
    journal_remove(core->paths, branch->id);
    struct job *job = job_new(core->jobs, "purge", NULL, NULL);
    job_commit(job); /* only crash recovery would find these refs again */
    purge_branch_steps(job, branch);
    collect_on(core, branch->engine);
    core_changed(core);
    return true;
}

struct job *purge_completion(struct core *core, const struct engine *engine)
{
    AUTO_FREE char *queue = core_host_queue(engine->host);
    return job_new(core->jobs, queue, NULL, NULL);
}

/* One host's part of the trash. */
struct host_trash {
    struct branch **branches;
    struct retained *items;
    size_t count;
};

static struct host_trash trash_of(const struct core *core, const struct engine *engine)
{
    struct host_trash trash = {mem_alloc((core->trash_count + 1) * sizeof *trash.branches),
                               mem_alloc((core->trash_count + 1) * sizeof *trash.items)};
    for (size_t i = 0; i < core->trash_count; i++) {
        struct branch *branch = core->trash[i];
        if (branch->engine != engine)
            continue;
        trash.items[trash.count] = (struct retained){
            (int64_t)branch->trashed->time, trash_has_files(branch) ? branch->trashed->size : 0};
        trash.branches[trash.count++] = branch;
    }
    return trash;
}

/* Purges the chosen items and frees `trash`. True if any was purged. */
static bool purge_chosen(struct host_trash trash, struct job *note_job)
{
    bool any = false;
    for (size_t i = 0; i < trash.count; i++) {
        if (!trash.items[i].purge_reason)
            continue;
        AUTO_ERROR struct error error = {0};
        AUTO_FREE char *text = mem_printf("the files kept from %s were deleted, because %s",
                                          trash.branches[i]->name, trash.items[i].purge_reason);
        bool purged = purge_branch(trash.branches[i], &error);
        log_line("%s", purged ? text : error.message);
        if (purged && note_job)
            job_note(note_job, "%s", text);
        any |= purged;
    }
    free(trash.branches);
    free(trash.items);
    return any;
}

void purge_overdue(struct core *core, struct job *note_job)
{
    struct retention retention;
    if (!core->trash_count || !retention_load(core->paths, &retention, NULL))
        return;
    for (size_t i = 0; i < core->engine_count; i++) {
        struct host_trash trash = trash_of(core, core->engines[i]);
        retention_apply(retention, trash.items, trash.count, time(NULL));
        purge_chosen(trash, note_job);
    }
}

bool purge_for_room(struct core *core, struct job *note_job, int64_t wanted, int64_t before)
{
    struct host_trash trash = trash_of(core, core->local);
    retention_make_room(trash.items, trash.count, wanted, before);
    return purge_chosen(trash, note_job);
}

struct late_stop {
    struct core *core;
    char *id;
};

static void stop_if_trashed(struct job *job, struct late_stop *stop)
{
    const struct branch *branch = trash_find(stop->core, stop->id);
    if (branch)
        branch->engine->ops->stop(branch->engine, job, branch->id, true);
}

ROUTINE(stop_running_trash_steps, struct late_stop, .steps = {{NULL, stop_if_trashed}},
        .owns = {FIELD(id)});

/* A branch that was destroyed while its host was out of reach is still running there. */
static void stop_running_trash(struct core *core)
{
    for (size_t i = 0; i < core->trash_count; i++) {
        const struct branch *branch = core->trash[i];
        if (!branch_is_running(branch) || jobs_unfinished(core->jobs, branch->id))
            continue;
        struct obstacle obstacle = branch_obstacle(branch);
        if (!obstacle.reason && !obstacle.passing)
            stop_running_trash_steps(job_new(core->jobs, branch->id, NULL, NULL),
                                     (struct late_stop){core, mem_strdup(branch->id)});
    }
}

static void tick(struct core *core)
{
    unsigned *ticks = feature_state(core, &purge_feature);
    if ((*ticks)++ % TICKS_BETWEEN_CHECKS)
        return;
    purge_overdue(core, NULL);
    stop_running_trash(core);
}

static bool check_config(const struct paths *paths, struct error *error)
{
    return retention_load(paths, &(struct retention){0}, error);
}

const struct feature purge_feature = {CONFIG_KEYS({"trash", check_config}),
                                      .state_size = sizeof(unsigned), .tick = tick};
