/* Removing what nothing needs, and finishing what a lost connection or a dead server cut short. */
#include "engine/incus/instance_op.h"

#include "base/record.h"
#include "base/text.h"

enum { RETRY_MS = 10000 };

/* The others go first next time, so that one which cannot be removed holds up none. */
static void try_again_later(struct instance_op *op)
{
    if (op->instance)
        op->instance->next_sweep = uv_now(op->incus->channel.loop) + RETRY_MS;
    inventory_report_litter(op->incus, 0);
}

static void stop_if_abandoned(struct job *job, struct instance_op *op)
{
    if (!instance_is_running(op->instance))
        instance_op_halt(job, op, true);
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
    static const struct instance_op_step removal[] = {{NULL, instance_op_remove_step}, {0}};
    static const struct instance_op_step stopping[] = {
        {NULL, stop_if_abandoned}, {NULL, instance_op_settle_step}, {0}};
    static const struct instance_op_step settling[] = {
        {NULL, settle_copy}, {NULL, instance_op_settle_step}, {NULL, announce}, {0}};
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
    /* Machines first, since on some pools they stand on the images. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < incus->instance_count; i++) {
            const struct instance *instance = incus->instances[i];
            if (instance->exists && uv_now(job_loop(job)) < instance->next_sweep)
                inventory_report_litter(incus, RETRY_MS);
            else if (instance->exists && !instance->member_down &&
                     text_starts(instance->key, IMAGE_PREFIX) == pass)
                sweep_instance(incus, job, instance, machines, images);
        }
    }
    const char *fingerprint;
    json_t *image;
    json_object_foreach (incus->published, fingerprint, image)
        if (images && json_is_string(image) && !strv_contains(images, json_string_value(image)))
            api_call(
                &incus->channel, job,
                (struct api_request){"cannot remove an image", "DELETE", .tolerated = HTTP_ANY},
                "/images/%s", fingerprint);
}

void incus_leave(struct engine *engine, struct job *job)
{
    struct channel *channel = &incus_of(engine)->channel;
    api_take_back(channel, job, channel->settings, record_text(channel->settings, "project"));
}
