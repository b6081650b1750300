/*
 * Checkpoints as Incus's own snapshots. They are stopped instances instead where snapshots would
 * not do: on ZFS, which restores only the newest, and in a project that forbids them. Restoring
 * such an instance replaces the machine, snapshots and all, so one machine never has both kinds.
 */
#include "engine/incus/instance_op.h"

#include "base/record.h"
#include "base/text.h"

#define SNAPSHOT_PREFIX "coppice-"
#define NEVER "0001-01-01T00:00:00Z"

bool snapshot_is(const struct incus *incus, const char *id)
{
    const struct instance *instance = inventory_find(incus, "", id);
    return strchr(id, '.') && !(instance && instance->exists);
}

char *snapshot_name(const char *id)
{
    return mem_printf(SNAPSHOT_PREFIX "%s", id + strcspn(id, ".") + 1);
}

char *snapshot_owner(const char *id)
{
    return mem_strndup(id, strcspn(id, "."));
}

/* Adds the ids of the machine's checkpoints that are instances. */
static void list_instances(const struct instance_op *op, struct strv *ids)
{
    AUTO_FREE char *prefix = mem_printf("%s-", op->id);
    EACH (instance, op->incus->instances, op->incus->instance_count)
        if ((*instance)->exists && text_starts((*instance)->key, prefix))
            strv_printf(ids, "%s.%s", op->id, (*instance)->key + strlen(prefix));
}

static void ask_for_snapshots(struct job *job, struct instance_op *op)
{
    instance_op_request(job, op, "list the snapshots of",
                        (struct api_request){.tolerated = HTTP_NOT_FOUND}, "/snapshots");
}

/* The same for those that are snapshots, from the answer to that. It has their URLs. */
static void list_snapshots(const struct instance_op *op, struct strv *ids)
{
    EACH_ITEM (item, op->reply.metadata) {
        const char *url = text_or(json_string_value(item), "");
        AUTO_FREE char *path = mem_strndup(url, strcspn(url, "?"));
        if (text_starts(basename(path), SNAPSHOT_PREFIX))
            strv_printf(ids, "%s.%s", op->id, basename(path) + strlen(SNAPSHOT_PREFIX));
    }
}

static void make_instance(struct job *job, struct instance_op *op)
{
    static instance_op_fn *const steps[] = {incus_copy_step, NULL};
    instance_op_call(op->incus, job, "", op->other, steps)->other = mem_strdup(op->id);
}

static void copy_if_refused(struct job *job, struct instance_op *op)
{
    if (op->reply.refusal)
        make_instance(job, op);
}

static void take(struct job *job, struct instance_op *op)
{
    static instance_op_fn *const next[] = {copy_if_refused, NULL};
    AUTO_STRV struct strv instances = {0};
    AUTO_STRV struct strv snapshots = {0};
    list_instances(op, &instances);
    list_snapshots(op, &snapshots);
    if (!instance_op_require(op->incus, op->instance, op->title, job_error(job)))
        return;
    const json_t *pool = json_object_get(json_object_get(op->incus->facts, "pools"),
                                         text_or(op->instance->pool, ""));
    if (!snapshots.count && (instances.count || text_equal(record_text(pool, "driver"), "zfs"))) {
        make_instance(job, op);
        return;
    }
    AUTO_FREE char *name = snapshot_name(op->other);
    op->steps = next;
    instance_op_request(
        job, op, "take a snapshot of",
        (struct api_request){.method = "POST",
                             json_pack("{ss ss}", "name", name, "expires_at", NEVER),
                             .tolerated = snapshots.count ? 0 : HTTP_ANY},
        "/snapshots");
}

void snapshot_take(struct incus *incus, struct job *job, const char *id)
{
    static instance_op_fn *const steps[] = {ask_for_snapshots, take, NULL};
    AUTO_FREE char *owner = snapshot_owner(id);
    instance_op_call(incus, job, "", owner, steps)->other = mem_strdup(id);
}

static void remove_unlisted(struct job *job, struct instance_op *op)
{
    static instance_op_fn *const removal[] = {instance_op_remove_step, NULL};
    AUTO_STRV struct strv kept = {0};
    AUTO_STRV struct strv all = {0};
    record_unpack_list(op->body, &kept);
    list_instances(op, &all);
    list_snapshots(op, &all);
    EACH (id, all.items, all.count) {
        AUTO_FREE char *name = snapshot_name(*id);
        AUTO_FREE char *escaped = api_escape(name);
        AUTO_FREE char *tail = mem_printf("/snapshots/%s", escaped);
        if (strv_contains(&kept, *id))
            continue;
        if (snapshot_is(op->incus, *id))
            instance_op_request(
                job, op, "remove a snapshot of",
                (struct api_request){.method = "DELETE", .tolerated = HTTP_NOT_FOUND}, tail);
        else
            instance_op_call(op->incus, job, "", *id, removal);
    }
}

void incus_trim(struct engine *engine, struct job *job, const char *id, const struct strv *kept)
{
    static instance_op_fn *const steps[] = {ask_for_snapshots, remove_unlisted, NULL};
    const struct instance *owner = inventory_find(incus_of(engine), "", id);
    if (incus_of(engine)->connection == CONNECTION_ONLINE && !(owner && owner->member_down))
        instance_op_call(incus_of(engine), job, "", id, steps)->body =
            record_pack_list(strv_list(kept));
}
