/*
 * Making machines, of images and of each other. A copy shares its source's disk only on the same
 * cluster member. So on a cluster a branch starts from a published image instead, which Incus
 * brings to whichever member it picks, once.
 */
#include "engine/incus/work.h"

#include "base/record.h"
#include "engine/incus/facts.h"

static void copy(struct job *job, struct work *work, const struct instance *source,
                 struct machine_config config)
{
    config.vm = source->vm;
    work_make(job, work, &config, source->pool,
              json_pack("{ss ss+ sb}", "type", "copy", "source", work->incus->prefix, source->key,
                        "instance_only", 1),
              config.member && !config.scratch ? config.member : source->member);
}

static bool is_placed(const struct work *work)
{
    return record_bool(work->incus->facts, "clustered") && !work_config(work).scratch;
}

static void prepare_create(struct job *job, void *state)
{
    const struct work *work = state;
    struct incus *incus = work->incus;
    if (work_config(work).network_device)
        facts_learn(&incus->channel, job, &incus->facts);
    if (is_placed(work) && !incus_published(incus, work->other))
        incus_publish(incus, job, work->other);
}

static void create(struct job *job, void *state)
{
    struct work *work = state;
    struct incus *incus = work->incus;
    struct machine_config config = work_config(work);
    const struct instance *image = inventory_find(incus, IMAGE_PREFIX, work->other);
    const char *fingerprint = is_placed(work) ? incus_published(incus, work->other) : NULL;
    const char *pool = image && image->pool ? image->pool : record_text(incus->facts, "pool");
    AUTO_ERROR struct error slow = {0};
    if (!incus_admit_network(incus, &config, job_error(job)) ||
        (!fingerprint && !work_require(incus, image, "its template", job_error(job))))
        return;
    if (!config.scratch && !facts_check_pool(incus->facts, incus->engine.host, pool, &slow))
        job_note(job, "%s. %s", slow.message, slow.remedy);
    if (fingerprint)
        work_make(job, work, &config, pool,
                  json_pack("{ss ss}", "type", "image", "fingerprint", fingerprint), config.member);
    else if (image)
        copy(job, work, image, config);
}

void incus_create(struct engine *engine, struct job *job, const char *id, const char *image)
{
    static const struct step steps[] = {{NULL, prepare_create}, {NULL, create}, {0}};
    work_call(incus_of(engine), job, "", id, steps)->other = mem_strdup(image);
}

static void clone_machine(struct job *job, void *state)
{
    struct work *work = state;
    const struct instance *source = inventory_find(work->incus, "", work->other);
    if (work_require(work->incus, source, "what is to be copied", job_error(job)) && source)
        copy(job, work, source, work_config(work));
}

void incus_clone(struct engine *engine, struct job *job, const char *id, const char *source)
{
    static const struct step steps[] = {{NULL, clone_machine}, {0}};
    work_call(incus_of(engine), job, "", id, steps)->other = mem_strdup(source);
}

static void take_place(struct job *job, void *state)
{
    struct work *work = state;
    work_rename(job, work, "", work->id);
}

void incus_promote(struct job *job, struct work *work)
{
    static const struct step steps[] = {{NULL, take_place}, {0}};
    work_remove_step(job, work);
    work_call(work->incus, job, NEXT_PREFIX, work->id, steps);
    work_read(job, work);
}

static void declare_whole(struct job *job, void *state)
{
    struct work *work = state;
    work_rename(job, work, NEXT_PREFIX, work->id);
}

static void copy_beside(struct job *job, void *state)
{
    static const struct step clearing[] = {{NULL, work_remove_step}, {0}};
    static const struct step steps[] = {
        {NULL, work_remove_step}, {NULL, clone_machine}, {NULL, declare_whole}, {0}};
    const struct work *work = state;
    work_call(work->incus, job, NEXT_PREFIX, work->id, clearing);
    work_call(work->incus, job, DRAFT_PREFIX, work->id, steps)->other = mem_strdup(work->other);
}

static void swap(struct job *job, void *state)
{
    incus_promote(job, state);
}

/*
 * If this is cut short once the copy is whole, collect() finishes it. That removes the machine, so
 * what is to be kept of it is copied first, not renamed.
 */
void incus_restore(struct engine *engine, struct job *job, const char *id, const char *source,
                   const char *keep_as)
{
    static const struct step steps[] = {
        {NULL, copy_beside}, {NULL, swap}, {NULL, work_reshape_step}, {0}};
    if (keep_as)
        incus_clone(engine, job, keep_as, id);
    work_call(incus_of(engine), job, "", id, steps)->other = mem_strdup(source);
}
