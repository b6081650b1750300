/*
 * Our images, which are stopped instances, and the images of Incus's own that they come from.
 * One of those is ours by its file name, which unlike a property no instance passes on.
 */
#include "engine/incus/instance_op.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/incus/facts.h"

#include <unistd.h>

static void fetch_facts(struct job *job, struct instance_op *op)
{
    struct incus *incus = op->incus;
    facts_fetch(&incus->channel, job, &incus->facts);
}

static void check_pool(struct job *job, struct instance_op *op)
{
    const struct incus *incus = op->incus;
    const char *pool = record_text(incus->facts, "pool");
    AUTO_ERROR struct error problem = {0};
    if (facts_check_pool(incus->facts, incus->engine.host, pool, &problem))
        return;
    if (json_object_get(json_object_get(incus->facts, "pools"), text_or(pool, "")))
        job_note(job, "%s. %s", problem.message, problem.remedy);
    else
        error_copy(job_error(job), &problem);
}

static char *packed_path(const struct instance_op *op)
{
    return mem_printf("%s/scratch/%s.incus.tar", op->incus->channel.paths->cache, op->id);
}

static void remove_packed(struct instance_op *op)
{
    AUTO_FREE char *path = packed_path(op);
    unlink(path);
}

static void pack(struct job *job, struct instance_op *op)
{
    const struct incus_channel *channel = &op->incus->channel;
    AUTO_FREE char *path = packed_path(op);
    job_label(job, "Packing");
    job_spawn(job,
              &(struct proc_spec){LIST(PROC_SELF, "__incus", "pack", op->other, path, op->id,
                                       op->incus->helper, channel->tunnel ? "gzip" : "plain")},
              (struct job_capture){"cannot read the base system"});
}

static void upload(struct job *job, struct instance_op *op)
{
    AUTO_FREE char *path = packed_path(op);
    AUTO_FREE char *name = mem_printf("X-Incus-filename: %s", op->name);
    job_label(job, "Sending the base system to %s", op->incus->engine.host);
    api_call(&op->incus->channel, job,
             (struct api_request){"cannot import the base system", "POST", .reply = &op->reply,
                                  .headers = LIST(name), .file = path},
             "/images");
}

static char *made_fingerprint(const struct instance_op *op)
{
    return api_escape(record_text(json_object_get(op->reply.metadata, "metadata"), "fingerprint"));
}

static void unpack(struct job *job, struct instance_op *op)
{
    struct incus *incus = op->incus;
    job_label(job, "Unpacking");
    remove_packed(op);
    AUTO_FREE char *fingerprint = made_fingerprint(op);
    struct machine_config config = instance_op_config(op);
    if (!*fingerprint) {
        error_set(job_error(job), NULL, "Incus did not say what it imported");
        return;
    }
    instance_op_make(job, op, &config, record_text(incus->facts, "pool"),
                     json_pack("{ss ss}", "type", "image", "fingerprint", fingerprint), NULL);
    api_call(&incus->channel, job, (struct api_request){"cannot remove the upload", "DELETE"},
             "/images/%s", fingerprint);
}

void incus_import(struct engine *engine, struct job *job, const char *image, const char *archive)
{
    static instance_op_fn *const steps[] = {fetch_facts, check_pool, pack, upload, unpack, NULL};
    struct instance_op *op = instance_op_call(incus_of(engine), job, IMAGE_PREFIX, image, steps);
    op->other = mem_strdup(archive);
    op->failed = remove_packed;
}

static void pull(struct job *job, struct instance_op *op)
{
    struct machine_config config = instance_op_config(op);
    config.vm = true;
    instance_op_make(job, op, &config, record_text(op->incus->facts, "pool"), json_incref(op->body),
                     NULL);
}

void incus_pull(struct engine *engine, struct job *job, const char *image, const char *server,
                const char *alias)
{
    static instance_op_fn *const steps[] = {fetch_facts, check_pool, pull, NULL};
    instance_op_call(incus_of(engine), job, IMAGE_PREFIX, image, steps)->body =
        json_pack("{ss ss ss ss ss}", "type", "image", "mode", "pull", "protocol", "simplestreams",
                  "server", server, "alias", alias);
}

static void become_image(struct job *job, struct instance_op *op)
{
    static instance_op_fn *const steps[] = {instance_op_read, instance_op_reshape_step, NULL};
    instance_op_rename(job, op, IMAGE_PREFIX, op->other);
    instance_op_call(op->incus, job, IMAGE_PREFIX, op->other, steps);
}

void incus_commit(struct engine *engine, struct job *job, const char *id, const char *image)
{
    static instance_op_fn *const steps[] = {become_image, NULL};
    instance_op_call(incus_of(engine), job, "", id, steps)->other = mem_strdup(image);
}

const char *incus_published(const struct incus *incus, const char *image)
{
    EACH_MEMBER (fingerprint, id, incus->published)
        if (text_equal(json_string_value(id), image))
            return fingerprint;
    return NULL;
}

static void publish(struct job *job, struct instance_op *op)
{
    struct incus *incus = op->incus;
    if (incus_published(incus, op->id) ||
        !instance_op_require(incus, op->instance, "its template", job_error(job)))
        return;
    job_label(job, "Offering the template to every member");
    json_t *body = json_pack("{s{ss ss} ss ss}", "source", "type", "instance", "name", op->name,
                             "compression_algorithm", "none", "filename", op->name);
    api_call(&incus->channel, job,
             (struct api_request){"cannot publish the template", "POST", body}, "/images");
    inventory_list_published(incus, job);
}

void incus_publish(struct incus *incus, struct job *job, const char *image)
{
    static instance_op_fn *const steps[] = {publish, NULL};
    instance_op_call(incus, job, IMAGE_PREFIX, image, steps);
}
