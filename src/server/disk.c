#include "server/disk.h"

#include "base/log.h"
#include "base/text.h"
#include "branch/branch.h"
#include "review/sync.h"
#include "server/client.h"
#include "server/pause.h"
#include "server/purge.h"
#include "server/relay.h"

#include <sys/statvfs.h>
#include <time.h>

#define LOW_BYTES (5LL << 30)
#define RESERVE_BYTES (512LL << 20)

enum {
    LOW_PART = 5, /* of a small disk, a fifth counts as low and a twentieth as the reserve */
    RESERVE_PART = 20,
    LEEWAY = 16 << 20,     /* for a branch that the user lets go on, in order to tidy up */
    REGRET_SECONDS = 3600, /* the trash keeps that much of the past until the reserve is reached */
};

struct space {
    int64_t left;
    bool low, in_reserve;
    int64_t below_low, below_reserve; /* by how many bytes */
};

struct tenant {
    const struct branch *branch;
    int64_t excused; /* what it may use despite its limit */
    int64_t settled; /* what it used before the disk ran short */
    int job;         /* that last paused it */
};

struct disk_watch {
    struct server *server;
    struct tenant *tenants;
    size_t count;
    char *warning;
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

bool disk_reclaim(struct core *core, struct job *told)
{
    struct space space = measure(core);
    if (space.low && !is_freeing(core) &&
        !purge_for_room(core, told, space.below_low, time(NULL) - REGRET_SECONDS) &&
        space.in_reserve)
        purge_for_room(core, told, space.below_reserve, INT64_MAX);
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

static struct tenant *find_tenant(struct disk_watch *watch, const struct branch *branch)
{
    for (size_t i = 0; i < watch->count; i++)
        if (watch->tenants[i].branch == branch)
            return &watch->tenants[i];
    ARRAY_PUSH(watch->tenants, watch->count) = (struct tenant){branch, .settled = -1};
    return &watch->tenants[watch->count - 1];
}

struct halt {
    struct server *server;
    struct branch *branch;
    char *reason;
};

static void freeze(struct job *job, void *state)
{
    const struct halt *halt = state;
    if (branch_is_running(halt->branch))
        pause_branch(job, halt->branch, halt->reason);
    else
        job_return(job);
}

/* A command in the branch would otherwise just hang. */
static void tell(struct job *job UNUSED, void *state)
{
    const struct halt *halt = state;
    const char *name = halt->branch->name;
    AUTO_FREE char *text = mem_printf(
        "%s was paused because %s. `coppice resume %s` lets it go on.", name, halt->reason, name);
    log_line("%s", text);
    for (size_t i = 0; i < halt->server->client_count; i++)
        relay_remark(halt->server->clients[i]->relay, halt->branch->id, text);
}

static void free_halt(void *state)
{
    free(((struct halt *)state)->reason);
}

/* Takes the reason. Returns the job's id. */
static int halt(struct server *server, struct branch *branch, char *reason)
{
    static const struct step steps[] = {{NULL, freeze}, {NULL, tell}, {0}};
    static const struct routine routine = {sizeof(struct halt), steps, .free_state = free_halt};
    AUTO_FREE char *why = mem_printf("%s is being paused because %s", branch->name, reason);
    sync_interrupt(branch, SYNC_ASKED, why);
    struct job *job = branch_job(branch, NULL);
    *(struct halt *)job_call(job, &routine) = (struct halt){server, branch, reason};
    return job_info(job)->id;
}

static char *describe_excess(const struct branch *branch)
{
    return mem_printf("it outgrew its disk limit of %s",
                      text_format_size(branch->limits.disk).text);
}

static void watch_branch(struct disk_watch *watch, struct branch *branch, struct space space)
{
    struct tenant *tenant = find_tenant(watch, branch);
    int64_t used = branch->history.last.disk;
    bool short_of_space = space.in_reserve;
    bool over = branch->limits.disk && used > (int64_t)branch->limits.disk;
    if (!short_of_space || tenant->settled < 0)
        tenant->settled = used;
    tenant->excused = over ? MIN(tenant->excused, used + LEEWAY) : 0;
    if (!over && !short_of_space && !json_object_get(branch->details, "paused_because"))
        return;
    if (branch->activity || jobs_find(branch->core->jobs, tenant->job))
        return;
    bool paused = branch_is_paused(branch);
    if (!paused && json_object_del(branch->details, "paused_because") == 0)
        core_changed(branch->core);
    /* The server that paused it may have gone since. */
    if (paused && over && !json_object_get(branch->details, "paused_because")) {
        AUTO_FREE char *reason = describe_excess(branch);
        json_object_set_new(branch->details, "paused_because", json_string(reason));
        core_changed(branch->core);
    }
    if (paused || branch->bare || !branch_is_running(branch)) {
        tenant->excused = used + LEEWAY;
        tenant->settled = used;
    } else if (over && used > tenant->excused) {
        tenant->excused = used + LEEWAY;
        tenant->job = halt(watch->server, branch, describe_excess(branch));
    } else if (short_of_space && used > tenant->settled + LEEWAY && !is_freeing(branch->core)) {
        tenant->settled = used;
        tenant->job = halt(watch->server, branch, mem_strdup("it was filling the host's disk"));
    }
}

static void tick(void *state)
{
    struct disk_watch *watch = state;
    struct core *core = &watch->server->core;
    struct space space = measure(core);
    if (space.low)
        disk_reclaim(core, NULL);
    for (size_t i = 0; i < core->branch_count; i++) {
        struct branch *branch = core->branches[i];
        if (!branch->internal && branch->engine == core->local && branch->history.total &&
            branch->history.last.disk >= 0)
            watch_branch(watch, branch, space);
    }
    AUTO_FREE char *warning =
        space.low ? mem_printf("low disk: %s free", text_format_size(space.left).text) : NULL;
    if (!text_equal(warning, watch->warning))
        core_changed(core);
    mem_replace(&watch->warning, warning);
}

static void on_removed(void *state, struct branch *branch)
{
    struct disk_watch *watch = state;
    for (size_t i = watch->count; i-- > 0;)
        if (watch->tenants[i].branch == branch)
            ARRAY_REMOVE(watch->tenants, watch->count, i);
}

static void describe(void *state, json_t *description)
{
    const struct disk_watch *watch = state;
    if (watch->warning)
        json_object_set_new(description, "warning", json_string(watch->warning));
}

static void *open_watch(struct server *server)
{
    struct disk_watch *watch = mem_alloc(sizeof *watch);
    watch->server = server;
    return watch;
}

static void close_watch(void *state)
{
    struct disk_watch *watch = state;
    free(watch->tenants);
    free(watch->warning);
    free(watch);
}

const struct feature disk_feature = {open_watch, close_watch, tick, .branch_removed = on_removed,
                                     .describe = describe};
