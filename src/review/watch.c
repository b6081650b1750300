/*
 * A branch is looked at again after it has used CPU, and so seldom that looks take a small share of
 * the time. A look's own CPU is not counted, which can hide a write in that second: so one more
 * look follows, and an idle branch gets one now and then. Any other job for it cancels a look.
 */
#include "review/watch.h"

#include "base/text.h"
#include "review/archive.h"
#include "review/count.h"
#include "review/sync.h"

enum {
    GAP_MS = 2000,
    SHARE = 20,
    PATIENCE_MS = 60000,
    IDLE_GAP_MS = 60000,
    IDLE_GAP_MS_EACH = 10000, /* with many branches, so that idle looks cost no more in all */
    IDLE_LOOKS_A_TICK = 5,
    IDLE_CPU_US = 1000,
    EXPIRY_GAP_MS = 3600000,
};

struct watched {
    char *id;
    int job; /* while it lasts */
    uint64_t began, due;
    int64_t cpu_us; /* at the last tick */
    bool has_run;   /* since the last look */
    bool follow_up; /* the last look may have hidden a write */
    bool settling;  /* the CPU that the next tick sees is that of a look */
};

struct watch {
    struct core *core;
    struct watched *items;
    size_t count;
    uint64_t expiry_due;
    int idle_looks; /* in this tick */
};

struct refresh {
    struct watch *watch;
    struct branch *branch;
    char *id;
    bool look;
};

struct watch *watch_new(struct core *core)
{
    struct watch *watch = mem_alloc(sizeof *watch);
    watch->core = core;
    return watch;
}

void watch_free(struct watch *watch)
{
    for (size_t i = 0; i < watch->count; i++)
        free(watch->items[i].id);
    free(watch->items);
    free(watch);
}

static struct watched *find(struct watch *watch, const char *id)
{
    for (size_t i = 0; i < watch->count; i++)
        if (text_equal(watch->items[i].id, id))
            return &watch->items[i];
    ARRAY_PUSH(watch->items, watch->count) = (struct watched){mem_strdup(id)};
    return &watch->items[watch->count - 1];
}

static void run_refresh(struct job *job, void *state)
{
    const struct refresh *refresh = state;
    if (refresh->look)
        sync_branch(job, refresh->branch);
    count_work(job, refresh->branch);
}

static void end_refresh(void *state)
{
    struct refresh *refresh = state;
    struct watched *watched = find(refresh->watch, refresh->id);
    uint64_t now = uv_now(refresh->watch->core->loop);
    watched->due = now + MAX(GAP_MS, MIN((now - watched->began) * SHARE, PATIENCE_MS));
    watched->job = 0;
    watched->settling = refresh->look;
    free(refresh->id);
}

static void begin_refresh(struct watch *watch, struct branch *branch, struct watched *watched,
                          bool look)
{
    static const struct step steps[] = {{NULL, run_refresh}, {0}};
    static const struct routine routine = {sizeof(struct refresh), steps,
                                           .free_state = end_refresh};
    struct job *job = branch_job(branch, NULL);
    *(struct refresh *)job_call(job, &routine) =
        (struct refresh){watch, branch, mem_strdup(branch->id), look};
    sync_mark(job, branch, SYNC_BACKGROUND);
    watched->job = job_info(job)->id;
    watched->follow_up = watched->has_run || !watched->began;
    watched->began = uv_now(watch->core->loop);
    watched->has_run = false;
}

static void tend(struct watch *watch, struct branch *branch, bool attended)
{
    struct watched *watched = find(watch, branch->id);
    uint64_t now = uv_now(watch->core->loop);
    size_t jobs = jobs_unfinished(watch->core->jobs, branch->id);
    int64_t cpu_us = branch->history.last.cpu_us;
    watched->has_run |=
        !watched->job && !watched->settling && llabs(cpu_us - watched->cpu_us) > IDLE_CPU_US;
    watched->cpu_us = cpu_us;
    watched->settling = false;
    if (watched->job && (jobs > 1 || now - watched->began > PATIENCE_MS))
        sync_interrupt(branch, SYNC_BACKGROUND, "the branch is needed");
    if (!attended || jobs || now < watched->due || branch->activity)
        return;
    bool usable = branch_is(branch, BRANCH_USABLE);
    bool stale =
        !watched->began || now > watched->due + MAX(IDLE_GAP_MS, watch->count * IDLE_GAP_MS_EACH);
    if (stale && watch->idle_looks++ >= IDLE_LOOKS_A_TICK)
        return;
    /* A stopped branch is not started for this: it shows what the last look found. */
    if (stale || (usable && (watched->has_run || watched->follow_up)))
        begin_refresh(watch, branch, watched, usable);
}

void watch_tick(struct watch *watch, bool attended)
{
    struct core *core = watch->core;
    watch->idle_looks = 0;
    for (size_t i = watch->count; i-- > 0;) {
        if (!branch_by_id(core, watch->items[i].id)) {
            free(watch->items[i].id);
            ARRAY_REMOVE(watch->items, watch->count, i);
        }
    }
    for (size_t i = 0; i < core->branch_count; i++)
        if (core->branches[i]->repo_count && !core->branches[i]->internal)
            tend(watch, core->branches[i], attended);
    if (uv_now(core->loop) >= watch->expiry_due) {
        watch->expiry_due = uv_now(core->loop) + EXPIRY_GAP_MS;
        archive_expire(core);
    }
}
