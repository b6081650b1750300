/* Starting, stopping, pausing, measuring and removing machines. */
#include "engine/incus/work.h"

#include "base/record.h"
#include "engine/incus/facts.h"

enum { VM_BOOT_MS = 180000, THAW_RETRY_MS = 2000 };

/* A start that was cut short can go through later, with no event. */
static void look_again(struct job *job, void *state)
{
    struct work *work = state;
    if (work->instance->bare)
        work_read(job, work);
}

static void prepare_start(struct job *job, void *state)
{
    struct work *work = state;
    struct incus *incus = work->incus;
    if (!work_require(incus, work->instance, work->title, job_error(job)))
        return;
    if (!instance_is_running(work->instance))
        work_halt(job, work, true);
    if (work_config(work).network_device)
        facts_learn(&incus->channel, job, &incus->facts);
}

static void reshape(struct job *job, void *state)
{
    struct work *work = state;
    struct machine_config config = work_config(work);
    config.bare = work->flag;
    if (!instance_is_up(work->instance) &&
        incus_admit_network(work->incus, &config, job_error(job)))
        work_reshape(job, work, &config);
}

static void change_state(struct job *job, struct work *work, const char *verb, const char *action,
                         long tolerated)
{
    work_ask(job, work, verb,
             (struct api_request){.method = "PUT",
                                  json_pack("{ss si}", "action", action, "timeout", -1),
                                  .tolerated = tolerated},
             "/state");
}

static void start(struct job *job, void *state)
{
    struct work *work = state;
    if (!instance_is_up(work->instance))
        change_state(job, work, "start", "start", HTTP_ANY);
}

static void ask_if_refused(struct job *job, void *state)
{
    struct work *work = state;
    mem_replace(&work->other, work->reply.reason);
    if (work->other)
        work_read(job, work);
}

static void open_link(struct job *job, void *state)
{
    struct work *work = state;
    struct instance *instance = work->instance;
    if (work->other && !instance_is_up(instance)) {
        error_set(job_error(job), error_remedy_for(work->other),
                  "cannot start %s on %s: Incus says: %s", work->title, work->incus->engine.host,
                  work->other);
        return;
    }
    if (!instance_is_up(instance))
        instance->status = INCUS_RUNNING;
    instance->borrowed = instance->bare;
    if (work_config(work).network_device)
        work->incus->last_started = uv_now(job_loop(job));
    conduit_open(work->incus, job, work->id, instance->vm ? VM_BOOT_MS : 0);
}

/* Its borrower has given up on it, so the next collect() stops it. */
static void abandon(struct work *work)
{
    struct instance *instance = inventory_find(work->incus, "", work->id);
    if (instance)
        instance->borrowed = false;
    if (!instance_is_running(instance))
        work->incus->events->stopped(work->incus->user, work->id);
    inventory_report_litter(work->incus, 0);
}

void incus_start(struct engine *engine, struct job *job, const struct machine_config *config)
{
    static const struct step steps[] = {{NULL, look_again},
                                        {NULL, prepare_start},
                                        {NULL, reshape},
                                        {NULL, start},
                                        {NULL, ask_if_refused},
                                        {NULL, open_link},
                                        {0}};
    struct work *work = work_call(incus_of(engine), job, "", config->id, steps);
    work->flag = config->bare;
    work->failed = abandon;
}

static void stop(struct job *job, void *state)
{
    struct work *work = state;
    if (!instance_is_up(work->instance))
        work->incus->events->stopped(work->incus->user, work->id);
    else if (work_require(work->incus, work->instance, work->title, job_error(job)))
        work_halt(job, work, work->flag);
}

static void undo_bareness(struct job *job, void *state)
{
    if (((struct work *)state)->instance->bare)
        work_settle_step(job, state);
}

void incus_stop(struct engine *engine, struct job *job, const char *id, bool force)
{
    static const struct step steps[] = {{NULL, stop}, {NULL, undo_bareness}, {0}};
    struct work *work = work_call(incus_of(engine), job, "", id, steps);
    work->flag = force;
    work->failed = abandon;
}

static void freeze(struct job *job, void *state)
{
    struct work *work = state;
    const struct instance *instance = work->instance;
    if (work_require(work->incus, instance, work->title, job_error(job)) &&
        instance_is_up(instance) && work->flag != (instance->status == INCUS_FROZEN))
        change_state(job, work, work->flag ? "pause" : "resume", work->flag ? "freeze" : "unfreeze",
                     0);
}

static void note_frozen(struct job *job UNUSED, void *state)
{
    const struct work *work = state;
    bool overdue = work->instance->thaw;
    work->instance->thaw = false;
    if (instance_is_up(work->instance))
        work->instance->status = work->flag ? INCUS_FROZEN : INCUS_RUNNING;
    if (overdue)
        work->incus->events->changed(work->incus->user, &work->incus->engine, work->id);
}

/* A copy pauses its source for a moment, which must not last because the connection was lost. */
static void thaw_later(struct work *work)
{
    struct instance *instance = inventory_find(work->incus, "", work->id);
    if (instance)
        instance->thaw = true;
    inventory_report_litter(work->incus, THAW_RETRY_MS);
}

void incus_pause(struct engine *engine, struct job *job, const char *id, bool paused)
{
    static const struct step steps[] = {{NULL, freeze}, {NULL, note_frozen}, {0}};
    struct work *work = work_call(incus_of(engine), job, "", id, steps);
    work->flag = paused;
    work->failed = paused ? NULL : thaw_later;
}

static void ask_for_usage(struct job *job, void *state)
{
    work_ask(job, state, "measure", (struct api_request){0}, "/state");
}

/* Without quotas Incus cannot tell, and says 0 or -1. */
static void add_usage(struct job *job UNUSED, void *state)
{
    const struct work *work = state;
    const json_t *disks = json_object_get(work->reply.metadata, "disk");
    int64_t used = record_int(json_object_get(disks, "root"), "usage");
    if (used > 0)
        *work->total = MAX(*work->total, 0) + used;
}

void incus_measure(struct engine *engine, struct job *job, const struct strv *ids, int64_t *size)
{
    static const struct step steps[] = {{NULL, ask_for_usage}, {NULL, add_usage}, {0}};
    for (size_t i = 0; i < ids->count; i++)
        work_call(incus_of(engine), job, "", ids->items[i], steps)->total = size;
}

static void remove_instance(struct job *job, void *state)
{
    struct work *work = state;
    if (work->instance->member_down)
        job_note(job, "its files will be removed when the member %s is back",
                 work->instance->member);
    else
        work_remove_step(job, work);
}

struct removal {
    struct incus *incus;
    char *id;
};

static void try_to_reach(struct job *job, void *state)
{
    struct incus *incus = ((struct removal *)state)->incus;
    if (!incus->fault.message)
        presence_await(incus, job, true);
}

static void remove_if_reached(struct job *job, void *state)
{
    static const struct step steps[] = {{NULL, remove_instance}, {0}};
    const struct removal *removal = state;
    struct incus *incus = removal->incus;
    if (incus->presence == PRESENCE_ONLINE)
        work_call(incus, job, "", removal->id, steps);
    else if (!strchr(removal->id, '.'))
        job_note(job, "its files will be removed when %s is back", incus->engine.host);
}

static void free_removal(void *state)
{
    free(((struct removal *)state)->id);
}

void incus_destroy(struct engine *engine, struct job *job, const char *id)
{
    static const struct step steps[] = {{NULL, try_to_reach}, {NULL, remove_if_reached}, {0}};
    static const struct routine routine = {sizeof(struct removal), steps,
                                           .free_state = free_removal};
    *(struct removal *)job_call(job, &routine) = (struct removal){incus_of(engine), mem_strdup(id)};
}
