/*
 * Making machines, of images and of each other. A copy shares its source's disk only on the same
 * cluster member. So on a cluster a branch starts from a published image instead, which Incus
 * brings to whichever member it picks, once.
 */
#include "engine/incus/instance_op.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/incus/facts.h"

/* Incus freezes a running source where its pool needs that. `snapshot` may be NULL. */
static void copy(struct job *job, struct instance_op *op, const struct instance *source,
                 const char *snapshot, struct machine_config config)
{
    config.vm = source->vm;
    instance_op_make(job, op, &config, source->pool,
                     json_pack("{ss ss+++ sb}", "type", "copy", "source", op->incus->prefix,
                               source->key, snapshot ? "/" : "", text_or(snapshot, ""),
                               "instance_only", 1),
                     config.member && !config.scratch ? config.member : source->member);
}

static bool is_placed(const struct instance_op *op)
{
    return record_bool(op->incus->facts, "clustered") && !instance_op_config(op).scratch;
}

static void prepare_create(struct job *job, struct instance_op *op)
{
    struct incus *incus = op->incus;
    if (instance_op_config(op).network_device)
        facts_fetch(&incus->channel, job, &incus->facts);
    if (is_placed(op) && !incus_published(incus, op->other))
        incus_publish(incus, job, op->other);
}

static void create(struct job *job, struct instance_op *op)
{
    struct incus *incus = op->incus;
    struct machine_config config = instance_op_config(op);
    const struct instance *image = inventory_find(incus, IMAGE_PREFIX, op->other);
    const char *fingerprint = is_placed(op) ? incus_published(incus, op->other) : NULL;
    const char *pool = image && image->pool ? image->pool : record_text(incus->facts, "pool");
    AUTO_ERROR struct error slow = {0};
    if (!incus_admit_network(incus, &config, job_error(job)) ||
        (!fingerprint && !instance_op_require(incus, image, "its template", job_error(job))))
        return;
    if (!config.scratch && !facts_check_pool(incus->facts, incus->engine.host, pool, &slow))
        job_note(job, "%s. %s", slow.message, slow.remedy);
    if (fingerprint)
        instance_op_make(job, op, &config, pool,
                         json_pack("{ss ss}", "type", "image", "fingerprint", fingerprint),
                         config.member);
    else if (image)
        copy(job, op, image, NULL, config);
}

void incus_create(struct engine *engine, struct job *job, const char *id, const char *image)
{
    static instance_op_fn *const steps[] = {prepare_create, create, NULL};
    instance_op_call(incus_of(engine), job, "", id, steps)->other = mem_strdup(image);
}

void incus_copy_step(struct job *job, struct instance_op *op)
{
    bool is_snapshot = snapshot_is(op->incus, op->other);
    AUTO_FREE char *owner = is_snapshot ? snapshot_owner(op->other) : NULL;
    AUTO_FREE char *snapshot = is_snapshot ? snapshot_name(op->other) : NULL;
    const struct instance *source = inventory_find(op->incus, "", text_or(owner, op->other));
    if (instance_op_require(op->incus, source, "what is to be copied", job_error(job)) && source)
        copy(job, op, source, snapshot, instance_op_config(op));
}

void incus_clone(struct engine *engine, struct job *job, const struct clone_request *request)
{
    static instance_op_fn *const steps[] = {incus_copy_step, NULL};
    struct incus *incus = incus_of(engine);
    const struct instance *source = inventory_find(incus, "", request->source);
    AUTO_ERROR struct error slow = {0};
    AUTO_FREE char *owner = snapshot_owner(request->id);
    if (request->most && source &&
        !facts_check_pool(incus->facts, engine->host, source->pool, &slow))
        error_set(job_error(job), NULL, "the storage pool on %s is not copy-on-write",
                  engine->host);
    else if (text_equal(owner, request->source))
        snapshot_take(incus, job, request->id);
    else
        instance_op_call(incus, job, "", request->id, steps)->other = mem_strdup(request->source);
}

static void take_place(struct job *job, struct instance_op *op)
{
    instance_op_rename(job, op, "", op->id);
}

void incus_promote(struct job *job, struct instance_op *op)
{
    static instance_op_fn *const steps[] = {take_place, NULL};
    instance_op_remove_step(job, op);
    instance_op_call(op->incus, job, NEXT_PREFIX, op->id, steps);
    instance_op_read(job, op);
}

static void declare_whole(struct job *job, struct instance_op *op)
{
    instance_op_rename(job, op, NEXT_PREFIX, op->id);
}

static void copy_beside(struct job *job, struct instance_op *op)
{
    static instance_op_fn *const clearing[] = {instance_op_remove_step, NULL};
    static instance_op_fn *const steps[] = {instance_op_remove_step, incus_copy_step, declare_whole,
                                            NULL};
    instance_op_call(op->incus, job, NEXT_PREFIX, op->id, clearing);
    instance_op_call(op->incus, job, DRAFT_PREFIX, op->id, steps)->other = mem_strdup(op->other);
}

static void restore_snapshot(struct job *job, struct instance_op *op)
{
    AUTO_FREE char *name = snapshot_name(op->other);
    instance_op_request(job, op, "roll back",
                        (struct api_request){.method = "PUT", json_pack("{ss}", "restore", name)},
                        "");
    instance_op_read(job, op);
}

static void put_back(struct job *job UNUSED, struct instance_op *op)
{
    static instance_op_fn *const in_place[] = {restore_snapshot, instance_op_reshape_step, NULL};
    static instance_op_fn *const by_copy[] = {copy_beside, incus_promote, instance_op_reshape_step,
                                              NULL};
    op->steps = snapshot_is(op->incus, op->other) ? in_place : by_copy;
}

/*
 * A checkpoint that is an instance is copied beside the machine. If that is cut short once the copy
 * is whole, collect() finishes it. That removes the machine, so what is to be kept of it is copied
 * first, not renamed.
 */
void incus_restore(struct engine *engine, struct job *job, const char *id, const char *source,
                   const char *keep_as)
{
    static instance_op_fn *const steps[] = {put_back, NULL};
    if (keep_as)
        incus_clone(engine, job, &(struct clone_request){keep_as, id});
    instance_op_call(incus_of(engine), job, "", id, steps)->other = mem_strdup(source);
}
