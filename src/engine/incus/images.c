/*
 * Our images, which are stopped instances, and the images of Incus's own that they come from.
 * One of those is ours by its file name, which unlike a property no instance passes on.
 */
#include "engine/incus/work.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/incus/facts.h"

#include <unistd.h>

static void learn_pool(struct job *job, void *state)
{
    struct incus *incus = ((struct work *)state)->incus;
    facts_learn(&incus->channel, job, &incus->facts);
}

static void check_pool(struct job *job, void *state)
{
    const struct incus *incus = ((struct work *)state)->incus;
    const char *pool = record_text(incus->facts, "pool");
    AUTO_ERROR struct error problem = {0};
    if (facts_check_pool(incus->facts, incus->engine.host, pool, &problem))
        return;
    if (json_object_get(json_object_get(incus->facts, "pools"), pool ? pool : ""))
        job_note(job, "%s. %s", problem.message, problem.remedy);
    else
        error_copy(job_error(job), &problem);
}

static char *packed_path(const struct work *work)
{
    return mem_printf("%s/scratch/%s.incus.tar", work->incus->channel.paths->cache, work->id);
}

static void remove_packed(struct work *work)
{
    AUTO_FREE char *path = packed_path(work);
    unlink(path);
}

static void pack(struct job *job, void *state)
{
    const struct work *work = state;
    const struct channel *channel = &work->incus->channel;
    AUTO_FREE char *path = packed_path(work);
    job_spawn(job,
              &(struct proc_spec){LIST(PROC_SELF, "__incus", "pack", work->other, path, work->id,
                                       work->incus->helper, channel->tunnel ? "gzip" : "plain")},
              (struct job_capture){"cannot read the base system"});
}

static void upload(struct job *job, void *state)
{
    struct work *work = state;
    AUTO_FREE char *path = packed_path(work);
    AUTO_FREE char *name = mem_printf("X-Incus-filename: %s", work->name);
    job_label(job, "Sending the base system to %s", work->incus->engine.host);
    api_call(&work->incus->channel, job,
             (struct api_request){"cannot import the base system", "POST", .reply = &work->reply,
                                  .headers = LIST(name), .file = path},
             "/images");
}

static char *made_fingerprint(const struct work *work)
{
    return api_escape(
        record_text(json_object_get(work->reply.metadata, "metadata"), "fingerprint"));
}

static void unpack(struct job *job, void *state)
{
    struct work *work = state;
    struct incus *incus = work->incus;
    remove_packed(work);
    AUTO_FREE char *fingerprint = made_fingerprint(work);
    struct machine_config config = work_config(work);
    if (!*fingerprint) {
        error_set(job_error(job), NULL, "Incus did not say what it imported");
        return;
    }
    work_make(job, work, &config, record_text(incus->facts, "pool"),
              json_pack("{ss ss}", "type", "image", "fingerprint", fingerprint), NULL);
    api_call(&incus->channel, job, (struct api_request){"cannot remove the upload", "DELETE"},
             "/images/%s", fingerprint);
}

void incus_import(struct engine *engine, struct job *job, const char *image, const char *archive)
{
    static const struct step steps[] = {{NULL, learn_pool},    {NULL, check_pool},
                                        {"Packing", pack},     {NULL, upload},
                                        {"Unpacking", unpack}, {0}};
    struct work *work = work_call(incus_of(engine), job, IMAGE_PREFIX, image, steps);
    work->other = mem_strdup(archive);
    work->failed = remove_packed;
}

static void pull(struct job *job, void *state)
{
    struct work *work = state;
    struct machine_config config = work_config(work);
    config.vm = true;
    work_make(job, work, &config, record_text(work->incus->facts, "pool"), json_incref(work->body),
              NULL);
}

void incus_pull(struct engine *engine, struct job *job, const char *image, const char *server,
                const char *alias)
{
    static const struct step steps[] = {{NULL, learn_pool}, {NULL, check_pool}, {NULL, pull}, {0}};
    work_call(incus_of(engine), job, IMAGE_PREFIX, image, steps)->body =
        json_pack("{ss ss ss ss ss}", "type", "image", "mode", "pull", "protocol", "simplestreams",
                  "server", server, "alias", alias);
}

static void read_image(struct job *job, void *state)
{
    work_read(job, state);
}

static void become_image(struct job *job, void *state)
{
    static const struct step steps[] = {{NULL, read_image}, {NULL, work_reshape_step}, {0}};
    struct work *work = state;
    work_rename(job, work, IMAGE_PREFIX, work->other);
    work_call(work->incus, job, IMAGE_PREFIX, work->other, steps);
}

void incus_commit(struct engine *engine, struct job *job, const char *id, const char *image)
{
    static const struct step steps[] = {{NULL, become_image}, {0}};
    work_call(incus_of(engine), job, "", id, steps)->other = mem_strdup(image);
}

const char *incus_published(const struct incus *incus, const char *image)
{
    const char *fingerprint;
    json_t *id;
    json_object_foreach (incus->published, fingerprint, id)
        if (text_equal(json_string_value(id), image))
            return fingerprint;
    return NULL;
}

static void publish(struct job *job, void *state)
{
    struct work *work = state;
    struct incus *incus = work->incus;
    if (incus_published(incus, work->id) ||
        !work_require(incus, work->instance, "its template", job_error(job)))
        return;
    job_label(job, "Offering the template to every member");
    json_t *body = json_pack("{s{ss ss} ss ss}", "source", "type", "instance", "name", work->name,
                             "compression_algorithm", "none", "filename", work->name);
    api_call(&incus->channel, job,
             (struct api_request){"cannot publish the template", "POST", body}, "/images");
    inventory_list_published(incus, job);
}

void incus_publish(struct incus *incus, struct job *job, const char *image)
{
    static const struct step steps[] = {{NULL, publish}, {0}};
    work_call(incus, job, IMAGE_PREFIX, image, steps);
}
