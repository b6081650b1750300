#include "lifecycle/disk.h"

#include "access/exec.h"
#include "base/log.h"
#include "base/text.h"
#include "branch/branch.h"
#include "lifecycle/pause.h"
#include "lifecycle/purge.h"

#include <sys/statvfs.h>
#include <time.h>

#define LOW_BYTES (5LL << 30)
#define RESERVE_BYTES (512LL << 20)

enum {
    LOW_PART = 5, /* of a small disk, a fifth counts as low and a twentieth as the reserve */
    RESERVE_PART = 20,
    LEEWAY = 16 << 20,   /* what a resumed branch may add, so that it can be cleaned up */
    UNDO_SECONDS = 3600, /* newer trash is kept until the disk is down to its reserve */
};

struct space {
    int64_t left;
    bool low, in_reserve;
    int64_t below_low, below_reserve; /* by how many bytes */
};

/* What the watch remembers of a branch. */
struct disk_use {
    bool seen;
    int64_t allowed;  /* what it may use despite its limit */
    int64_t baseline; /* what it used before the disk ran short */
    int job;          /* the id of the job that last paused it */
};

static const struct setting disk_use_setting = {.size = sizeof(struct disk_use)};

struct disk_watch {
    char *warning; /* for dashboards, while the disk is low */
};

static struct space measure(const struct core *core)
{
    struct statvfs disk;
    if (statvfs(core->paths->data, &disk) < 0 || !disk.f_blocks)
        return (struct space){0};
    int64_t size = (int64_t)(disk.f_blocks * disk.f_frsize);
    int64_t left = (int64_t)(disk.f_bavail * disk.f_frsize);
    int64_t low = MIN(LOW_BYTES, size / LOW_PART),
            reserve = MIN(RESERVE_BYTES, size / RESERVE_PART);
    return (struct space){left, left < low, left < reserve, low - left, reserve - left};
}

int64_t disk_free(const struct core *core)
{
    return measure(core).left;
}

bool disk_is_low(const struct core *core)
{
    return measure(core).low;
}

/* The disk's figure is of no use until what was purged last has been deleted. */
static bool is_freeing(const struct core *core)
{
    AUTO_FREE char *queue = core_host_queue(core->local->host);
    return jobs_unfinished(core->jobs, queue);
}

bool disk_reclaim(struct core *core, struct job *note_job)
{
    struct space space = measure(core);
    if (space.low && !is_freeing(core) &&
        !purge_for_room(core, note_job, space.below_low, time(NULL) - UNDO_SECONDS) &&
        space.in_reserve)
        purge_for_room(core, note_job, space.below_reserve, INT64_MAX);
    return space.in_reserve;
}

char *disk_warning(const struct core *core)
{
    struct space space = measure(core);
    return space.low ? mem_printf("the disk is low: %s is free for %s; `coppice clean` shows what "
                                  "can go",
                                  text_format_size(space.left).text, core->paths->data)
                     : NULL;
}

struct auto_pause {
    struct branch *branch;
    char *reason;
};

static void freeze(struct job *job, struct auto_pause *pause)
{
    if (branch_is_running(pause->branch))
        pause_branch(job, pause->branch, pause->reason);
    else
        job_return(job);
}

/* A command in the branch would otherwise just hang. */
static void notify(struct job *job UNUSED, struct auto_pause *pause)
{
    const char *name = pause->branch->name;
    AUTO_FREE char *text = mem_printf(
        "%s was paused because %s. `coppice resume %s` lets it go on.", name, pause->reason, name);
    log_line("%s", text);
    exec_notify(pause->branch, text);
}

ROUTINE(auto_pause_steps, struct auto_pause, .steps = {{NULL, freeze}, {NULL, notify}},
        .owns = {FIELD(reason)});

/* Takes the reason. Returns the job's id. */
static int start_pause(struct branch *branch, char *reason)
{
    AUTO_FREE char *why = mem_printf("%s is being paused because %s", branch->name, reason);
    branch_preempt(branch, JOB_INTERRUPTIBLE, why);
    struct job *job = branch_job(branch, NULL);
    auto_pause_steps(job, (struct auto_pause){branch, reason});
    return job_info(job)->id;
}

static char *describe_excess(const struct branch *branch)
{
    return mem_printf("it outgrew its disk limit of %s",
                      text_format_size(branch->limits.disk).text);
}

static void watch_branch(struct branch *branch, struct space space)
{
    struct disk_use *use = setting_get(branch, &disk_use_setting);
    int64_t used = branch->history.last.disk;
    bool short_of_space = space.in_reserve;
    bool over = branch->limits.disk && used > (int64_t)branch->limits.disk;
    if (!short_of_space || !use->seen)
        use->baseline = used;
    use->seen = true;
    use->allowed = over ? MIN(use->allowed, used + LEEWAY) : 0;
    if (!over && !short_of_space && !branch->pause_reason)
        return;
    if (branch->activity || jobs_find(branch->core->jobs, use->job))
        return;
    bool paused = branch_is_paused(branch);
    /* Clear the reason after a resume, and set it again if an earlier server did the pause. */
    if (paused ? over && !branch->pause_reason : branch->pause_reason != NULL) {
        free(branch->pause_reason);
        branch->pause_reason = paused ? describe_excess(branch) : NULL;
        core_changed(branch->core);
    }
    if (paused || branch->bare || !branch_is_running(branch)) {
        use->allowed = used + LEEWAY;
        use->baseline = used;
    } else if (over && used > use->allowed) {
        use->allowed = used + LEEWAY;
        use->job = start_pause(branch, describe_excess(branch));
    } else if (short_of_space && used > use->baseline + LEEWAY && !is_freeing(branch->core)) {
        use->baseline = used;
        use->job = start_pause(branch, mem_strdup("it was filling the host's disk"));
    }
}

static void tick(struct core *core)
{
    struct disk_watch *watch = feature_state(core, &disk_feature);
    struct space space = measure(core);
    if (space.low)
        disk_reclaim(core, NULL);
    for (size_t i = 0; i < core->branch_count; i++) {
        struct branch *branch = core->branches[i];
        if (!branch->internal && branch->engine->can.shares_disk && branch->history.total &&
            branch->history.last.disk >= 0)
            watch_branch(branch, space);
    }
    AUTO_FREE char *warning =
        space.low ? mem_printf("low disk: %s free", text_format_size(space.left).text) : NULL;
    if (!text_equal(warning, watch->warning))
        core_changed(core);
    mem_replace(&watch->warning, warning);
}

static void describe(struct core *core, json_t *description)
{
    const struct disk_watch *watch = feature_state(core, &disk_feature);
    if (watch->warning)
        json_object_set_new(description, "warning", json_string(watch->warning));
}

static void close_watch(struct core *core)
{
    const struct disk_watch *watch = feature_state(core, &disk_feature);
    free(watch->warning);
}

const struct feature disk_feature = {.state_size = sizeof(struct disk_watch),
                                     .tick = tick,
                                     .close = close_watch,
                                     .describe = describe};
