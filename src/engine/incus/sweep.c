/* Removing what nothing needs, and finishing what a lost connection or a dead server cut short. */
#include "engine/incus/work.h"

#include "base/record.h"
#include "base/text.h"

enum { RETRY_MS = 10000 };

/* The others go first next time, so that one which cannot be removed holds up none. */
static void try_again_later(struct work *work)
{
    if (work->instance)
        work->instance->next_sweep = uv_now(work->incus->channel.loop) + RETRY_MS;
    inventory_report_litter(work->incus, 0);
}

static void stop_if_abandoned(struct job *job, void *state)
{
    struct work *work = state;
    if (!instance_is_running(work->instance))
        work_halt(job, work, true);
}

static void settle_copy(struct job *job, void *state)
{
    struct work *work = state;
    const struct instance *copy = inventory_find(work->incus, NEXT_PREFIX, work->id);
    if (copy && copy->exists)
        incus_promote(job, work);
}

static void announce(struct job *job UNUSED, void *state)
{
    const struct work *work = state;
    work->incus->events->changed(work->incus->user, &work->incus->engine, work->id);
}

static void sweep_instance(struct incus *incus, struct job *job, const struct instance *instance,
                           const struct strv *machines, const struct strv *images)
{
    static const struct step removal[] = {{NULL, work_remove_step}, {0}};
    static const struct step stopping[] = {
        {NULL, stop_if_abandoned}, {NULL, work_settle_step}, {0}};
    static const struct step settling[] = {
        {NULL, settle_copy}, {NULL, work_settle_step}, {NULL, announce}, {0}};
    bool is_image = text_starts(instance->key, IMAGE_PREFIX);
    bool is_next = text_starts(instance->key, NEXT_PREFIX);
    const char *id = is_image || is_next ? strchr(instance->key, '-') + 1 : instance->key;
    AUTO_FREE char *owner = mem_strndup(id, strcspn(id, "-"));
    struct work *work = NULL;
    if (is_image ? images && !strv_contains(images, id)
                 : text_starts(instance->key, DRAFT_PREFIX) || !strv_contains(machines, owner))
        work = work_call(incus, job, "", instance->key, removal);
    else if (is_next)
        work = work_call(incus, job, "", id, settling);
    else if (instance_is_up(instance) && !instance_is_running(instance) && !is_image)
        work = work_call(incus, job, "", id, stopping);
    else if (instance->thaw && instance->status == INCUS_FROZEN)
        incus_pause(&incus->engine, job, id, false);
    if (work)
        work->failed = try_again_later;
}

void incus_collect(struct engine *engine, struct job *job, const struct strv *machines,
                   const struct strv *images)
{
    struct incus *incus = incus_of(engine);
    if (incus->presence != PRESENCE_ONLINE)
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
