/* Starting, stopping, pausing, measuring and removing machines. */
#include "engine/incus/instance_op.h"

#include "base/record.h"
#include "engine/incus/facts.h"

enum { VM_BOOT_MS = 180000, THAW_RETRY_MS = 2000 };

/* A start that was cut short can go through later, with no event. */
static void reread_if_bare(struct job *job, struct instance_op *op)
{
    if (op->instance->bare)
        instance_op_read(job, op);
}

static void prepare_start(struct job *job, struct instance_op *op)
{
    struct incus *incus = op->incus;
    if (!instance_op_require(incus, op->instance, op->title, job_error(job)))
        return;
    if (!instance_is_running(op->instance))
        instance_op_stop(job, op, true);
    if (instance_op_config(op).network_device)
        facts_fetch(&incus->channel, job, &incus->facts);
}

static void reshape(struct job *job, struct instance_op *op)
{
    struct machine_config config = instance_op_config(op);
    config.bare = op->flag;
    if (!instance_is_up(op->instance) && incus_admit_network(op->incus, &config, job_error(job)))
        instance_op_reshape(job, op, &config);
}

static void change_state(struct job *job, struct instance_op *op, const char *verb,
                         const char *action, long tolerated)
{
    instance_op_request(job, op, verb,
                        (struct api_request){.method = "PUT",
                                             json_pack("{ss si}", "action", action, "timeout", -1),
                                             .tolerated = tolerated},
                        "/state");
}

static void start(struct job *job, struct instance_op *op)
{
    if (!instance_is_up(op->instance))
        change_state(job, op, "start", "start", HTTP_ANY);
}

static void ask_if_refused(struct job *job, struct instance_op *op)
{
    mem_replace(&op->other, op->reply.reason);
    if (op->other)
        instance_op_read(job, op);
}

static void open_link(struct job *job, struct instance_op *op)
{
    struct instance *instance = op->instance;
    if (op->other && !instance_is_up(instance)) {
        error_set(job_error(job), error_remedy_for(op->other),
                  "cannot start %s on %s: Incus says: %s", op->title, op->incus->engine.host,
                  op->other);
        return;
    }
    if (!instance_is_up(instance))
        instance->status = INCUS_RUNNING;
    instance->borrowed = instance->bare;
    if (instance_op_config(op).network_device)
        op->incus->last_started = uv_now(job_loop(job));
    exec_link_open(op->incus, job, op->id, instance->vm ? VM_BOOT_MS : 0);
}

/* After a failure nobody uses a bare start any more, so the next collect() stops it. */
static void abandon(struct instance_op *op)
{
    struct instance *instance = inventory_find(op->incus, "", op->id);
    if (instance)
        instance->borrowed = false;
    if (!instance_is_running(instance))
        op->incus->events->stopped(op->incus->user, op->id);
    inventory_request_gc(op->incus, 0);
}

void incus_start(struct engine *engine, struct job *job, const struct machine_config *config)
{
    static instance_op_fn *const steps[] = {reread_if_bare, prepare_start, reshape, start,
                                            ask_if_refused, open_link,     NULL};
    struct instance_op *op = instance_op_call(incus_of(engine), job, "", config->id, steps);
    op->flag = config->bare;
    op->failed = abandon;
}

static void stop(struct job *job, struct instance_op *op)
{
    if (!instance_is_up(op->instance))
        op->incus->events->stopped(op->incus->user, op->id);
    else if (instance_op_require(op->incus, op->instance, op->title, job_error(job)))
        instance_op_stop(job, op, op->flag);
}

static void settle_if_bare(struct job *job, struct instance_op *op)
{
    if (op->instance->bare)
        instance_op_settle_step(job, op);
}

void incus_stop(struct engine *engine, struct job *job, const char *id, bool force)
{
    static instance_op_fn *const steps[] = {stop, settle_if_bare, NULL};
    struct instance_op *op = instance_op_call(incus_of(engine), job, "", id, steps);
    op->flag = force;
    op->failed = abandon;
}

static void freeze(struct job *job, struct instance_op *op)
{
    const struct instance *instance = op->instance;
    if (instance_op_require(op->incus, instance, op->title, job_error(job)) &&
        instance_is_up(instance) && op->flag != (instance->status == INCUS_FROZEN))
        change_state(job, op, op->flag ? "pause" : "resume", op->flag ? "freeze" : "unfreeze", 0);
}

static void note_frozen(struct job *job UNUSED, struct instance_op *op)
{
    bool overdue = op->instance->thaw;
    op->instance->thaw = false;
    if (instance_is_up(op->instance))
        op->instance->status = op->flag ? INCUS_FROZEN : INCUS_RUNNING;
    if (overdue)
        op->incus->events->changed(op->incus->user, &op->incus->engine, op->id);
}

/* Has collect() retry, so that a lost connection does not leave it paused. */
static void thaw_later(struct instance_op *op)
{
    struct instance *instance = inventory_find(op->incus, "", op->id);
    if (instance)
        instance->thaw = true;
    inventory_request_gc(op->incus, THAW_RETRY_MS);
}

void incus_pause(struct engine *engine, struct job *job, const char *id, bool paused)
{
    static instance_op_fn *const steps[] = {freeze, note_frozen, NULL};
    struct instance_op *op = instance_op_call(incus_of(engine), job, "", id, steps);
    op->flag = paused;
    op->failed = paused ? NULL : thaw_later;
}

static void ask_for_usage(struct job *job, struct instance_op *op)
{
    instance_op_request(job, op, "measure", (struct api_request){0}, "/state");
}

/* Without quotas Incus cannot tell, and says 0 or -1. */
static void add_usage(struct job *job UNUSED, struct instance_op *op)
{
    const json_t *disks = json_object_get(op->reply.metadata, "disk");
    int64_t used = record_int(json_object_get(disks, "root"), "usage");
    if (used > 0)
        *op->total = MAX(*op->total, 0) + used;
}

void incus_measure(struct engine *engine, struct job *job, const struct strv *ids, bool alone,
                   int64_t *size)
{
    static instance_op_fn *const steps[] = {ask_for_usage, add_usage, NULL};
    EACH (id, ids->items, ids->count)
        if (!alone && !snapshot_is(incus_of(engine), *id))
            instance_op_call(incus_of(engine), job, "", *id, steps)->total = size;
}

static void remove_instance(struct job *job, struct instance_op *op)
{
    if (op->instance->member_down)
        job_note(job, "its files will be removed when the member %s is back", op->instance->member);
    else
        instance_op_remove_step(job, op);
}

struct removal {
    struct incus *incus;
    char *id;
};

static void try_to_reach(struct job *job, struct removal *removal)
{
    struct incus *incus = removal->incus;
    if (!incus->fault.message)
        connection_await(incus, job, true);
}

static void remove_if_reached(struct job *job, struct removal *removal)
{
    static instance_op_fn *const steps[] = {remove_instance, NULL};
    struct incus *incus = removal->incus;
    if (incus->connection == CONNECTION_ONLINE)
        instance_op_call(incus, job, "", removal->id, steps);
    else
        job_note(job, "its files will be removed when %s is back", incus->engine.host);
}

ROUTINE(incus_destroy_steps, struct removal,
        .steps = {{NULL, try_to_reach}, {NULL, remove_if_reached}}, .owns = {FIELD(id)});

void incus_destroy(struct engine *engine, struct job *job, const char *id)
{
    incus_destroy_steps(job, (struct removal){incus_of(engine), mem_strdup(id)});
}
