#include "server/purge.h"

#include "base/log.h"
#include "branch/record.h"
#include "branch/retention.h"
#include "branch/trash.h"
#include "broker/journal.h"
#include "builder/collect.h"
#include "review/remote.h"

#include <time.h>

enum { TICKS_BETWEEN_CHECKS = 10 };

/* On a full disk git cannot even remove a ref until the files have gone. */
static void await_room(struct job *job, void *state)
{
    struct core *core = (*(struct branch **)state)->core;
    job_await(job, purge_completion(core, core->local));
}

static void remove_refs(struct job *job, void *state)
{
    remote_forget_store(job, *(struct branch **)state);
}

static void free_purged(void *state)
{
    branch_free(*(struct branch **)state);
}

bool purge_branch(struct branch *branch, struct error *error)
{
    static const struct step steps[] = {{NULL, await_room}, {0}};
    static const struct step finally[] = {{NULL, remove_refs}, {0}};
    static const struct routine routine = {sizeof(struct branch *), steps, NULL, finally,
                                           free_purged};
    struct core *core = branch->core;
    if (!branch_forget(branch, error))
        return false;
    trash_unlist(branch);
    journal_remove(core->paths, branch->id);
    struct job *job = job_new(core->jobs, "purge", NULL, NULL);
    job_commit(job); /* after a server that stopped in order, nothing would look for these refs */
    *(struct branch **)job_call(job, &routine) = branch;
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
struct share {
    struct branch **branches;
    struct retained *items;
    size_t count;
};

static struct share share_of(const struct core *core, const struct engine *engine)
{
    struct share share = {mem_alloc((core->trash_count + 1) * sizeof *share.branches),
                          mem_alloc((core->trash_count + 1) * sizeof *share.items)};
    for (size_t i = 0; i < core->trash_count; i++) {
        struct branch *branch = core->trash[i];
        if (branch->engine != engine)
            continue;
        share.items[share.count] = (struct retained){
            (int64_t)branch->trashed->time, trash_has_files(branch) ? branch->trashed->size : 0};
        share.branches[share.count++] = branch;
    }
    return share;
}

/* Frees the share. True if anything went. */
static bool purge_chosen(struct share share, struct job *told)
{
    bool any = false;
    for (size_t i = 0; i < share.count; i++) {
        if (!share.items[i].goes)
            continue;
        AUTO_ERROR struct error error = {0};
        AUTO_FREE char *text = mem_printf("the files kept from %s were deleted, because %s",
                                          share.branches[i]->name, share.items[i].goes);
        bool purged = purge_branch(share.branches[i], &error);
        log_line("%s", purged ? text : error.message);
        if (purged && told)
            job_note(told, "%s", text);
        any |= purged;
    }
    free(share.branches);
    free(share.items);
    return any;
}

void purge_overdue(struct core *core, struct job *told)
{
    struct retention retention;
    if (!core->trash_count || !retention_load(core->paths, &retention, NULL))
        return;
    for (size_t i = 0; i < core->engine_count; i++) {
        struct share share = share_of(core, core->engines[i]);
        retention_apply(retention, share.items, share.count, time(NULL));
        purge_chosen(share, told);
    }
}

bool purge_for_room(struct core *core, struct job *told, int64_t wanted, int64_t before)
{
    struct share share = share_of(core, core->local);
    retention_make_room(share.items, share.count, wanted, before);
    return purge_chosen(share, told);
}

struct straggler {
    struct core *core;
    char *id;
};

static void stop_if_trashed(struct job *job, void *state)
{
    const struct straggler *straggler = state;
    const struct branch *branch = trash_find(straggler->core, straggler->id);
    if (branch)
        branch->engine->ops->stop(branch->engine, job, branch->id, true);
}

static void free_straggler(void *state)
{
    free(((struct straggler *)state)->id);
}

/* A branch that was destroyed while its host was out of reach is still running there. */
static void stop_stragglers(struct core *core)
{
    static const struct step steps[] = {{NULL, stop_if_trashed}, {0}};
    static const struct routine routine = {sizeof(struct straggler), steps,
                                           .free_state = free_straggler};
    for (size_t i = 0; i < core->trash_count; i++) {
        const struct branch *branch = core->trash[i];
        if (!branch_is_running(branch) || jobs_unfinished(core->jobs, branch->id))
            continue;
        struct obstacle obstacle = branch_obstacle(branch);
        if (!obstacle.reason && !obstacle.passing)
            *(struct straggler *)job_call(job_new(core->jobs, branch->id, NULL, NULL), &routine) =
                (struct straggler){core, mem_strdup(branch->id)};
    }
}

struct purger {
    struct core *core;
    unsigned ticks;
};

static void *open_purger(struct server *server)
{
    struct purger *purger = mem_alloc(sizeof *purger);
    purger->core = &server->core;
    return purger;
}

static void tick(void *state)
{
    struct purger *purger = state;
    if (purger->ticks++ % TICKS_BETWEEN_CHECKS)
        return;
    purge_overdue(purger->core, NULL);
    stop_stragglers(purger->core);
}

const struct feature purge_feature = {open_purger, free, tick};
