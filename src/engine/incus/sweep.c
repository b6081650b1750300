/* Removing what nothing needs, and finishing what a lost connection or a dead server cut short. */
#include "engine/incus/instance_op.h"

#include "base/record.h"
#include "base/text.h"

enum { RETRY_MS = 10000 };

/* Skips this instance for a while, so that one that cannot be removed blocks no other. */
static void try_again_later(struct instance_op *op)
{
    if (op->instance)
        op->instance->next_sweep = uv_now(op->incus->channel.loop) + RETRY_MS;
    inventory_request_gc(op->incus, 0);
}

static void stop_if_abandoned(struct job *job, struct instance_op *op)
{
    if (!instance_is_running(op->instance))
        instance_op_stop(job, op, true);
}

static void settle_copy(struct job *job, struct instance_op *op)
{
    const struct instance *copy = inventory_find(op->incus, NEXT_PREFIX, op->id);
    if (copy && copy->exists)
        incus_promote(job, op);
}

static void announce(struct job *job UNUSED, struct instance_op *op)
{
    op->incus->events->changed(op->incus->user, &op->incus->engine, op->id);
}

static void sweep_instance(struct incus *incus, struct job *job, const struct instance *instance,
                           const struct strv *machines, const struct strv *images)
{
    static instance_op_fn *const removal[] = {instance_op_remove_step, NULL};
    static instance_op_fn *const stopping[] = {stop_if_abandoned, instance_op_settle_step, NULL};
    static instance_op_fn *const settling[] = {settle_copy, instance_op_settle_step, announce,
                                               NULL};
    bool is_image = text_starts(instance->key, IMAGE_PREFIX);
    bool is_next = text_starts(instance->key, NEXT_PREFIX);
    const char *id = is_image || is_next ? strchr(instance->key, '-') + 1 : instance->key;
    AUTO_FREE char *owner = mem_strndup(id, strcspn(id, "-"));
    struct instance_op *op = NULL;
    if (is_image ? images && !strv_contains(images, id)
                 : text_starts(instance->key, DRAFT_PREFIX) || !strv_contains(machines, owner))
        op = instance_op_call(incus, job, "", instance->key, removal);
    else if (is_next)
        op = instance_op_call(incus, job, "", id, settling);
    else if (instance_is_up(instance) && !instance_is_running(instance) && !is_image)
        op = instance_op_call(incus, job, "", id, stopping);
    else if (instance->thaw && instance->status == INCUS_FROZEN)
        incus_pause(&incus->engine, job, id, false);
    if (op)
        op->failed = try_again_later;
}

void incus_collect(struct engine *engine, struct job *job, const struct strv *machines,
                   const struct strv *images)
{
    struct incus *incus = incus_of(engine);
    if (incus->connection != CONNECTION_ONLINE)
        return;
    /* Machines first, since on some pools they depend on the images. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < incus->instance_count; i++) {
            const struct instance *instance = incus->instances[i];
            if (instance->exists && uv_now(job_loop(job)) < instance->next_sweep)
                inventory_request_gc(incus, RETRY_MS);
            else if (instance->exists && !instance->member_down &&
                     text_starts(instance->key, IMAGE_PREFIX) == pass)
                sweep_instance(incus, job, instance, machines, images);
        }
    }
    EACH_MEMBER (fingerprint, image, incus->published)
        if (images && json_is_string(image) && !strv_contains(images, json_string_value(image)))
            api_call(
                &incus->channel, job,
                (struct api_request){"cannot remove an image", "DELETE", .tolerated = HTTP_ANY},
                "/images/%s", fingerprint);
}

void incus_leave(struct engine *engine, struct job *job)
{
    struct incus_channel *channel = &incus_of(engine)->channel;
    api_undo_setup(channel, job, channel->settings, record_text(channel->settings, "project"));
}
