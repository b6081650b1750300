#include "engine/incus/instance_op.h"

#include "base/job_sleep.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/incus/shape.h"

enum { TURN_MS = 50, SHUTDOWN_SECONDS = 15, VM_SHUTDOWN_SECONDS = 60, MOST_CONFLICTS = 5 };

static void reach(struct job *job, struct instance_op *op)
{
    connection_await(op->incus, job, false);
}

static void hold(struct job *job, struct instance_op *op)
{
    struct instance *instance = inventory_add(op->incus, op->key);
    if (instance->held) {
        job_sleep(job, TURN_MS);
        job_repeat(job);
        return;
    }
    instance->held = true;
    op->instance = instance;
}

static void run_next(struct job *job, struct instance_op *op)
{
    instance_op_fn *step = *op->steps++;
    if (!step)
        return;
    job_repeat(job);
    step(job, op);
}

/* After a failure Incus may have made the change anyway, or still be making it. */
static void mark_stale(struct job *job UNUSED, struct instance_op *op)
{
    if (op->instance)
        op->instance->stale = true;
    if (op->failed)
        op->failed(op);
}

static void free_op(struct instance_op *op)
{
    if (op->instance)
        inventory_release(op->incus, op->instance);
    api_reply_free(&op->reply);
    json_decref(op->body);
    free(op->id);
    free(op->name);
    free(op->title);
    free(op->key);
    free(op->other);
}

ROUTINE(instance_op_call_steps, struct instance_op,
        .steps = {{NULL, reach}, {NULL, hold}, {NULL, run_next}}, .undo = {{NULL, mark_stale}},
        .free_state = free_op);

struct instance_op *instance_op_call(struct incus *incus, struct job *job, const char *prefix,
                                     const char *id, instance_op_fn *const *steps)
{
    struct instance_op *op = instance_op_call_steps(
        job, (struct instance_op){incus, mem_strdup(id), .key = inventory_key(prefix, id), steps});
    op->name = mem_printf("%s%s", incus->prefix, op->key);
    struct machine_config config;
    bool owned = !*prefix && incus->events->configure(incus->user, id, &config);
    op->title = mem_strdup(owned ? config.hostname : op->name);
    return op;
}

struct machine_config instance_op_config(const struct instance_op *op)
{
    struct machine_config config;
    if (!text_equal(op->id, op->key) ||
        !op->incus->events->configure(op->incus->user, op->id, &config))
        config = (struct machine_config){
            op->id, text_starts(op->key, IMAGE_PREFIX) ? "a template" : "a checkpoint",
            .vm = op->instance->vm, .scratch = true};
    return config;
}

bool instance_op_require(const struct incus *incus, const struct instance *instance,
                         const char *title, struct error *error)
{
    if (!instance || !instance->exists)
        return error_set(error, "It was deleted or renamed there.", "%s is missing on %s", title,
                         incus->engine.host);
    return !instance->member_down ||
           error_set(error, "Try again when that member is back.",
                     "%s is on the member %s, which is offline", title, instance->member);
}

void instance_op_request(struct job *job, struct instance_op *op, const char *verb,
                         struct api_request request, const char *tail)
{
    AUTO_FREE char *what = mem_printf("cannot %s %s", verb, op->title);
    request.what = what;
    request.reply = &op->reply;
    api_call(&op->incus->channel, job, request, "/instances/%s%s", op->name, tail);
}

/* A part of an operation that takes steps of its own. */
struct part {
    struct instance_op *op;
    json_t *body;
    bool force;
    int tries;
};

static void ask_state(struct job *job, struct part *part)
{
    instance_op_request(job, part->op, "read", (struct api_request){.tolerated = HTTP_NOT_FOUND},
                        "");
}

static void take_state(struct job *job UNUSED, struct part *part)
{
    struct instance_op *op = part->op;
    instance_update(op->instance, op->reply.refusal ? NULL : op->reply.metadata);
}

ROUTINE(read_steps, struct part, .steps = {{NULL, ask_state}, {NULL, take_state}});

void instance_op_read(struct job *job, struct instance_op *op)
{
    read_steps(job, (struct part){op});
}

static json_t *shape_for(const struct instance_op *op, const struct machine_config *config,
                         const char *pool)
{
    const struct incus *incus = op->incus;
    return shape_make(config, record_text(incus->channel.settings, "owner"), pool,
                      json_object_get(incus->facts, "nic"));
}

void instance_op_make(struct job *job, struct instance_op *op, const struct machine_config *config,
                      const char *pool, json_t *source, const char *member)
{
    json_t *body = shape_for(op, config, pool);
    json_object_update_new(body, json_pack("{ss ss so}", "name", op->name, "type",
                                           config->vm ? "virtual-machine" : "container", "source",
                                           source));
    /* A copy to another cluster member is a migration, which does not find this out. */
    json_object_set(body, "architecture", json_object_get(op->incus->facts, "own_architecture"));
    AUTO_FREE char *what = mem_printf("cannot create %s", op->title);
    AUTO_FREE char *target = api_escape(member);
    api_call(&op->incus->channel, job, (struct api_request){what, "POST", body}, "/instances%s%s",
             member ? "?target=" : "", target);
    instance_op_read(job, op);
}

/* Alternates reads and writes, since Incus refuses a write if the instance has changed. */
static void write_shape(struct job *job, struct part *part)
{
    struct instance_op *op = part->op;
    if (part->tries++ % 2 == 0) {
        instance_op_read(job, op);
        job_repeat(job);
        return;
    }
    if (text_equal(op->instance->shape, shape_hash(part->body)) ||
        !instance_op_require(op->incus, op->instance, op->title, job_error(job)))
        return;
    AUTO_FREE char *condition = mem_printf("If-Match: %s", text_or(op->reply.etag, ""));
    instance_op_request(
        job, op, "configure",
        (struct api_request){.method = "PUT",
                             shape_apply(part->body, op->reply.metadata),
                             .tolerated = part->tries < 2 * MOST_CONFLICTS ? HTTP_CHANGED : 0,
                             LIST(condition)},
        "");
    if (part->tries <= 2 * MOST_CONFLICTS)
        job_repeat(job);
    else
        error_set(job_error(job), "Try again.", "something else keeps changing %s", op->name);
}

ROUTINE(reshape_steps, struct part, .steps = {{NULL, write_shape}}, .owns = {FIELD(body)});

void instance_op_reshape(struct job *job, struct instance_op *op,
                         const struct machine_config *config)
{
    json_auto_t *shape = shape_for(op, config, op->instance->pool);
    if (!text_equal(op->instance->shape, shape_hash(shape)))
        reshape_steps(job, (struct part){op, json_incref(shape)});
}

/* Asks and checks in turn: a refusal may mean only that it stopped by itself, or is slow to. */
static void ask_to_stop(struct job *job, struct part *part)
{
    enum { MOST_TRIES = 3 };
    struct instance_op *op = part->op;
    const struct instance *instance = op->instance;
    if (part->tries % 2) {
        if (op->reply.refusal)
            instance_op_read(job, op);
        else
            op->instance->status = INCUS_STOPPED;
    } else if (instance_is_up(instance)) {
        /* A virtual machine loses what it has not written out, and a bare one is ours. */
        bool force = part->tries || instance->status == INCUS_FROZEN ||
                     (part->force && !(instance->vm && instance->bare));
        json_t *body = json_pack("{ss sb si}", "action", "stop", "force", force, "timeout",
                                 instance->vm ? VM_SHUTDOWN_SECONDS : SHUTDOWN_SECONDS);
        instance_op_request(
            job, op, "stop",
            (struct api_request){.method = "PUT",
                                 body,
                                 .tolerated = part->tries / 2 + 1 < MOST_TRIES ? HTTP_ANY : 0},
            "/state");
    } else {
        return;
    }
    part->tries++;
    job_repeat(job);
}

static void note_stopped(struct job *job UNUSED, struct part *part)
{
    const struct instance_op *op = part->op;
    op->instance->borrowed = false;
    op->incus->events->stopped(op->incus->user, op->key);
}

ROUTINE(stop_steps, struct part, .steps = {{NULL, ask_to_stop}, {NULL, note_stopped}});

void instance_op_stop(struct job *job, struct instance_op *op, bool force)
{
    if (instance_is_up(op->instance))
        stop_steps(job, (struct part){op, .force = force});
}

static void note_gone(struct job *job UNUSED, struct part *part)
{
    instance_update(part->op->instance, NULL);
}

ROUTINE(note_gone_steps, struct part, .steps = {{NULL, note_gone}});

void instance_op_remove_step(struct job *job, struct instance_op *op)
{
    if (!op->instance->exists)
        return;
    instance_op_stop(job, op, true);
    instance_op_request(job, op, "remove",
                        (struct api_request){.method = "DELETE", .tolerated = HTTP_NOT_FOUND}, "");
    note_gone_steps(job, (struct part){op});
}

void instance_op_reshape_step(struct job *job, struct instance_op *op)
{
    struct machine_config config = instance_op_config(op);
    instance_op_reshape(job, op, &config);
}

void instance_op_settle_step(struct job *job, struct instance_op *op)
{
    struct machine_config config = instance_op_config(op);
    if (op->instance->exists && !instance_is_up(op->instance) && !config.scratch)
        instance_op_reshape(job, op, &config);
}

void instance_op_rename(struct job *job, struct instance_op *op, const char *prefix, const char *id)
{
    AUTO_FREE char *key = inventory_key(prefix, id);
    instance_op_request(
        job, op, "rename",
        (struct api_request){.method = "POST", json_pack("{ss+}", "name", op->incus->prefix, key)},
        "");
    note_gone_steps(job, (struct part){op});
}
