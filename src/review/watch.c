/*
 * A branch is looked at again after it has used CPU, and so seldom that looks take a small share of
 * the time. A look's own CPU is not counted, which can hide a write in that second: so if the
 * branch was at work, one more look follows. Branches that have used next to no CPU, or none, take
 * turns, so that a hundred cost no more than a few. Any other job for a branch cancels its look.
 */
#include "review/watch.h"

#include "review/archive.h"
#include "review/count.h"
#include "review/standing.h"
#include "review/sync.h"

enum {
    GAP_MS = 2000,
    SHARE = 20,
    TIMEOUT_MS = 60000,
    IDLE_GAP_MS = 60000,
    TURN_GAP_MS = 10000,
    AT_WORK_MS = 10000, /* how long a branch counts as at work */
    FIRST_LOOKS_A_TICK = 5,
    /* CPU time in one tick. On a busy host, the helper's watch on idle panes can exceed the first.
     */
    NOISE_CPU_US = 1000,
    WORK_CPU_US = 2500,
    STANDING_GAP_MS = 3000,
    EXPIRY_GAP_MS = 3600000,
};

struct watched {
    int job; /* while it lasts */
    uint64_t began, due;
    uint64_t at_work_until;
    int64_t cpu_us;            /* at the last tick */
    bool used_cpu, has_worked; /* since the last look */
    bool follow_up;            /* the last look may have hidden a write */
    bool settling;             /* the CPU that the next tick sees is that of a look */
};

enum need { NEED_NONE, NEED_TURN, NEED_FIRST, NEED_NOW };

struct refresh {
    struct core *core;
    struct branch *branch;
    char *id;
    bool look;
};

static struct watched *watched_of(const struct branch *branch)
{
    static const struct setting in_memory = {.size = sizeof(struct watched)};
    return setting_get(branch, &in_memory);
}

static void run_refresh(struct job *job, struct refresh *refresh)
{
    if (refresh->look)
        sync_branch(job, refresh->branch);
    count_work(job, refresh->branch);
}

static void end_refresh(struct refresh *refresh)
{
    AUTO_FREE char *id = refresh->id;
    const struct branch *branch = branch_by_id(refresh->core, id);
    if (!branch)
        return;
    struct watched *watched = watched_of(branch);
    uint64_t now = uv_now(refresh->core->loop);
    watched->due = now + MAX(GAP_MS, MIN((now - watched->began) * SHARE, TIMEOUT_MS));
    watched->job = 0;
    watched->settling = refresh->look;
}

ROUTINE(begin_refresh_steps, struct refresh, .steps = {{NULL, run_refresh}},
        .free_state = end_refresh);

/* A stopped branch is not started for this: it shows what the last look found. */
static void begin_refresh(struct branch *branch)
{
    struct watched *watched = watched_of(branch);
    struct job *job = branch_job(branch, NULL);
    begin_refresh_steps(job, (struct refresh){branch->core, branch, mem_strdup(branch->id),
                                              branch_is(branch, BRANCH_USABLE)});
    job_set_priority(job, branch->id, JOB_BACKGROUND);
    watched->job = job_info(job)->id;
    watched->began = uv_now(branch->core->loop);
    watched->follow_up = watched->has_worked && watched->began < watched->at_work_until;
    watched->used_cpu = watched->has_worked = false;
}

static void note_cpu(struct watched *watched, int64_t cpu_us, uint64_t now)
{
    int64_t used = watched->job || watched->settling ? 0 : llabs(cpu_us - watched->cpu_us);
    watched->used_cpu |= used > NOISE_CPU_US;
    if (used > WORK_CPU_US) {
        watched->has_worked = true;
        watched->at_work_until = now + AT_WORK_MS;
    }
    watched->cpu_us = cpu_us;
    watched->settling = false;
}

static enum need need_of(struct branch *branch)
{
    struct watched *watched = watched_of(branch);
    uint64_t now = uv_now(branch->core->loop);
    size_t jobs = jobs_unfinished(branch->core->jobs, branch->id);
    note_cpu(watched, branch->history.last.cpu_us, now);
    if (watched->job && (jobs > 1 || now - watched->began > TIMEOUT_MS))
        branch_preempt(branch, JOB_BACKGROUND, "the branch is needed");
    if (jobs || now < watched->due || branch->activity)
        return NEED_NONE;
    if (!watched->began)
        return NEED_FIRST;
    bool usable = branch_is(branch, BRANCH_USABLE);
    if (usable && (watched->has_worked || watched->follow_up))
        return NEED_NOW;
    return (usable && watched->used_cpu) || now > watched->due + IDLE_GAP_MS ? NEED_TURN
                                                                             : NEED_NONE;
}

/* Branches that have used CPU go first, and then the one that has waited longest. */
static bool goes_before(const struct branch *one, const struct branch *other)
{
    const struct watched *a = watched_of(one), *b = watched_of(other);
    return a->used_cpu != b->used_cpu ? a->used_cpu : a->began < b->began;
}

static void refresh_due(struct work_watch *watch, struct core *core)
{
    struct branch *next_turn = NULL;
    int first_looks = 0;
    for (size_t i = 0; i < core->branch_count; i++) {
        struct branch *branch = core->branches[i];
        enum need need = branch->repo_count && !branch->internal ? need_of(branch) : NEED_NONE;
        if (!core->attended)
            continue;
        if (need == NEED_NOW || (need == NEED_FIRST && first_looks++ < FIRST_LOOKS_A_TICK))
            begin_refresh(branch);
        else if (need == NEED_TURN && (!next_turn || goes_before(branch, next_turn)))
            next_turn = branch;
    }
    if (next_turn && uv_now(core->loop) >= watch->turn_due) {
        watch->turn_due = uv_now(core->loop) + TURN_GAP_MS;
        begin_refresh(next_turn);
    }
}

static void compare_branches(struct work_watch *watch, struct core *core)
{
    watch->standing_due = uv_now(core->loop) + STANDING_GAP_MS;
    if (!jobs_unfinished(core->jobs, WATCH_STANDING_QUEUE))
        standing_refresh(job_new(core->jobs, WATCH_STANDING_QUEUE, NULL, NULL), core);
}

void watch_tick(struct work_watch *watch, struct core *core)
{
    refresh_due(watch, core);
    if (jobs_unfinished(core->jobs, WATCH_STANDING_QUEUE) ||
        (core->attended && uv_now(core->loop) >= watch->standing_due))
        compare_branches(watch, core);
    if (uv_now(core->loop) >= watch->expiry_due) {
        watch->expiry_due = uv_now(core->loop) + EXPIRY_GAP_MS;
        archive_expire(core);
    }
}
