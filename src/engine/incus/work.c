#include "engine/incus/work.h"

#include "base/job_sleep.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/incus/shape.h"

enum { TURN_MS = 50, SHUTDOWN_SECONDS = 15, VM_SHUTDOWN_SECONDS = 60, MOST_CONFLICTS = 5 };

static void reach(struct job *job, void *state)
{
    presence_await((*(struct work **)state)->incus, job, false);
}

static void hold(struct job *job, void *state)
{
    struct work *work = *(struct work **)state;
    struct instance *instance = inventory_add(work->incus, work->key);
    if (instance->held) {
        job_sleep(job, TURN_MS);
        job_repeat(job);
        return;
    }
    instance->held = true;
    work->instance = instance;
}

static void run_next(struct job *job, void *state)
{
    struct work *work = *(struct work **)state;
    const struct step *step = work->steps++;
    if (!step->run)
        return;
    job_repeat(job);
    if (step->label)
        job_label(job, "%s", step->label);
    step->run(job, work);
}

/* Incus may have done it all the same, or still be at it. */
static void doubt(struct job *job UNUSED, void *state)
{
    struct work *work = *(struct work **)state;
    if (work->instance)
        work->instance->stale = true;
    if (work->failed)
        work->failed(work);
}

static void free_work(void *state)
{
    struct work *work = *(struct work **)state;
    if (work->instance)
        inventory_release(work->incus, work->instance);
    api_reply_free(&work->reply);
    json_decref(work->body);
    free(work->id);
    free(work->name);
    free(work->title);
    free(work->key);
    free(work->other);
    free(work);
}

struct work *work_call(struct incus *incus, struct job *job, const char *prefix, const char *id,
                       const struct step *steps)
{
    static const struct step frame[] = {{NULL, reach}, {NULL, hold}, {NULL, run_next}, {0}};
    static const struct step undo[] = {{NULL, doubt}, {0}};
    static const struct routine routine = {sizeof(struct work *), frame, undo, NULL, free_work};
    struct work *work = mem_alloc(sizeof *work);
    *work = (struct work){incus, mem_strdup(id), .key = inventory_key(prefix, id), steps};
    work->name = mem_printf("%s%s", incus->prefix, work->key);
    struct machine_config config;
    bool owned = !*prefix && incus->events->configure(incus->user, id, &config);
    work->title = mem_strdup(owned ? config.hostname : work->name);
    return *(struct work **)job_call(job, &routine) = work;
}

struct machine_config work_config(const struct work *work)
{
    struct machine_config config;
    if (!text_equal(work->id, work->key) ||
        !work->incus->events->configure(work->incus->user, work->id, &config))
        config = (struct machine_config){
            work->id, text_starts(work->key, IMAGE_PREFIX) ? "a template" : "a checkpoint",
            .vm = work->instance->vm, .scratch = true};
    return config;
}

bool work_require(const struct incus *incus, const struct instance *instance, const char *title,
                  struct error *error)
{
    if (!instance || !instance->exists)
        return error_set(error, "It was deleted or renamed there.", "%s is missing on %s", title,
                         incus->engine.host);
    return !instance->member_down ||
           error_set(error, "Try again when that member is back.",
                     "%s is on the member %s, which is offline", title, instance->member);
}

void work_ask(struct job *job, struct work *work, const char *verb, struct api_request request,
              const char *tail)
{
    AUTO_FREE char *what = mem_printf("cannot %s %s", verb, work->title);
    request.what = what;
    request.reply = &work->reply;
    api_call(&work->incus->channel, job, request, "/instances/%s%s", work->name, tail);
}

/* A part of an operation that takes steps of its own. */
struct part {
    struct work *work;
    json_t *body;
    bool force;
    int tries;
};

static void free_part(void *state)
{
    json_decref(((struct part *)state)->body);
}

#define PART(...)                                          \
    static const struct step steps[] = {__VA_ARGS__, {0}}; \
    static const struct routine routine = {sizeof(struct part), steps, .free_state = free_part}

static void ask_state(struct job *job, void *state)
{
    work_ask(job, ((struct part *)state)->work, "read",
             (struct api_request){.tolerated = HTTP_NOT_FOUND}, "");
}

static void take_state(struct job *job UNUSED, void *state)
{
    struct work *work = ((struct part *)state)->work;
    inventory_absorb(work->instance, work->reply.refusal ? NULL : work->reply.metadata);
}

void work_read(struct job *job, struct work *work)
{
    PART({NULL, ask_state}, {NULL, take_state});
    *(struct part *)job_call(job, &routine) = (struct part){work};
}

static json_t *shape_for(const struct work *work, const struct machine_config *config,
                         const char *pool)
{
    const struct incus *incus = work->incus;
    return shape_make(config, record_text(incus->channel.settings, "owner"), pool,
                      json_object_get(incus->facts, "nic"));
}

void work_make(struct job *job, struct work *work, const struct machine_config *config,
               const char *pool, json_t *source, const char *member)
{
    json_t *body = shape_for(work, config, pool);
    json_object_update_new(body, json_pack("{ss ss so}", "name", work->name, "type",
                                           config->vm ? "virtual-machine" : "container", "source",
                                           source));
    /* A copy to another cluster member is a migration, which does not find this out. */
    json_object_set(body, "architecture", json_object_get(work->incus->facts, "own_architecture"));
    AUTO_FREE char *what = mem_printf("cannot create %s", work->title);
    AUTO_FREE char *target = api_escape(member);
    api_call(&work->incus->channel, job, (struct api_request){what, "POST", body}, "/instances%s%s",
             member ? "?target=" : "", target);
    work_read(job, work);
}

/* Incus refuses the write if the instance has changed since it was read. */
static void write_shape(struct job *job, void *state)
{
    struct part *part = state;
    struct work *work = part->work;
    if (part->tries++ % 2 == 0) {
        work_read(job, work);
        job_repeat(job);
        return;
    }
    if (text_equal(work->instance->shape, shape_hash(part->body)) ||
        !work_require(work->incus, work->instance, work->title, job_error(job)))
        return;
    AUTO_FREE char *condition =
        mem_printf("If-Match: %s", work->reply.etag ? work->reply.etag : "");
    work_ask(job, work, "configure",
             (struct api_request){.method = "PUT",
                                  shape_apply(part->body, work->reply.metadata),
                                  .tolerated = part->tries < 2 * MOST_CONFLICTS ? HTTP_CHANGED : 0,
                                  LIST(condition)},
             "");
    if (part->tries <= 2 * MOST_CONFLICTS)
        job_repeat(job);
    else
        error_set(job_error(job), "Try again.", "something else keeps changing %s", work->name);
}

void work_reshape(struct job *job, struct work *work, const struct machine_config *config)
{
    PART({NULL, write_shape});
    json_auto_t *shape = shape_for(work, config, work->instance->pool);
    if (!text_equal(work->instance->shape, shape_hash(shape)))
        *(struct part *)job_call(job, &routine) = (struct part){work, json_incref(shape)};
}

/* A refusal may only mean that it has stopped by itself, or has not yet within the time. */
static void ask_to_stop(struct job *job, void *state)
{
    enum { MOST_TRIES = 3 };
    struct part *part = state;
    struct work *work = part->work;
    const struct instance *instance = work->instance;
    if (part->tries % 2) {
        if (work->reply.refusal)
            work_read(job, work);
        else
            work->instance->status = INCUS_STOPPED;
    } else if (instance_is_up(instance)) {
        /* A virtual machine loses what it has not written out, and a bare one is ours. */
        bool force = part->tries || instance->status == INCUS_FROZEN ||
                     (part->force && !(instance->vm && instance->bare));
        json_t *body = json_pack("{ss sb si}", "action", "stop", "force", force, "timeout",
                                 instance->vm ? VM_SHUTDOWN_SECONDS : SHUTDOWN_SECONDS);
        work_ask(job, work, "stop",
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

static void note_stopped(struct job *job UNUSED, void *state)
{
    const struct work *work = ((struct part *)state)->work;
    work->instance->borrowed = false;
    work->incus->events->stopped(work->incus->user, work->key);
}

void work_halt(struct job *job, struct work *work, bool force)
{
    PART({NULL, ask_to_stop}, {NULL, note_stopped});
    if (instance_is_up(work->instance))
        *(struct part *)job_call(job, &routine) = (struct part){work, .force = force};
}

static void note_gone(struct job *job UNUSED, void *state)
{
    inventory_absorb(((struct part *)state)->work->instance, NULL);
}

void work_remove_step(struct job *job, void *state)
{
    PART({NULL, note_gone});
    struct work *work = state;
    if (!work->instance->exists)
        return;
    work_halt(job, work, true);
    work_ask(job, work, "remove",
             (struct api_request){.method = "DELETE", .tolerated = HTTP_NOT_FOUND}, "");
    *(struct part *)job_call(job, &routine) = (struct part){work};
}

void work_reshape_step(struct job *job, void *state)
{
    struct machine_config config = work_config(state);
    work_reshape(job, state, &config);
}

void work_settle_step(struct job *job, void *state)
{
    struct work *work = state;
    struct machine_config config = work_config(work);
    if (work->instance->exists && !instance_is_up(work->instance) && !config.scratch)
        work_reshape(job, work, &config);
}

void work_rename(struct job *job, struct work *work, const char *prefix, const char *id)
{
    PART({NULL, note_gone});
    AUTO_FREE char *key = inventory_key(prefix, id);
    work_ask(job, work, "rename",
             (struct api_request){.method = "POST",
                                  json_pack("{ss+}", "name", work->incus->prefix, key)},
             "");
    *(struct part *)job_call(job, &routine) = (struct part){work};
}
