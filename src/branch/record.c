#include "branch/record.h"

#include "base/file.h"
#include "base/log.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/trash.h"

#include <errno.h>

/*
 * Version 2 adds "vm", and hosts other than the local one. Only such branches are written with it,
 * so that a release that knows neither refuses them, and does not start a local container.
 *
 * Version 3 adds "trashed", and is likewise written only for a branch in the trash. An older
 * release refuses that record too, and so neither lists the branch nor collects its files.
 */
enum { PLAIN_FORMAT = 1, PLACED_FORMAT = 2, FORMAT = 3 };

static char *record_path(const struct core *core, const char *id)
{
    return mem_printf("%s/branches/%s.json", core->paths->data, id);
}

static bool is_plain(const struct branch *branch)
{
    return !branch->vm && branch->engine == branch->core->local;
}

static json_t *pack(const struct branch *branch)
{
    json_t *repos = json_array();
    for (size_t i = 0; i < branch->repo_count; i++) {
        const struct branch_repo *repo = &branch->repos[i];
        json_array_append_new(repos,
                              json_pack("{so so ss ss ss?}", "path", record_pack_bytes(repo->path),
                                        "checkout", record_pack_bytes(repo->checkout), "store",
                                        repo->store, "key", repo->key, "base", repo->base));
    }
    json_t *mounts = json_array();
    for (size_t i = 0; i < branch->mount_count; i++) {
        const struct machine_mount *mount = &branch->mounts[i];
        json_array_append_new(
            mounts, json_pack("{so so sb}", "source", record_pack_bytes(mount->source), "target",
                              record_pack_bytes(mount->target), "overlay", mount->overlay));
    }
    json_t *record =
        json_pack("{ss ss ss ss sI ss s{si sI si sI} so so so sO}", "name", branch->name, "host",
                  branch->engine->host, "parent", branch->parent, "image", branch->image, "created",
                  (json_int_t)branch->created, "network", network_mode_name(branch->network),
                  "limits", "millicpus", branch->limits.millicpus, "memory",
                  (json_int_t)branch->limits.memory, "processes", branch->limits.processes, "disk",
                  (json_int_t)branch->limits.disk, "workdir", record_pack_bytes(branch->workdir),
                  "repos", repos, "mounts", mounts, "settings", branch->settings);
    if (!is_plain(branch))
        json_object_set_new(record, "vm", json_boolean(branch->vm));
    const struct trashed *trashed = branch->trashed;
    if (trashed)
        json_object_set_new(record, "trashed",
                            json_pack("{sf ss sI sb sb}", "time", trashed->time, "saved",
                                      trashed->saved, "size", (json_int_t)trashed->size,
                                      "rolled_back", trashed->rolled_back, "was_running",
                                      trashed->was_running));
    return record;
}

bool branch_save(const struct branch *branch, struct error *error)
{
    json_auto_t *record = pack(branch);
    AUTO_FREE char *path = record_path(branch->core, branch->id);
    int format = branch->trashed ? FORMAT : is_plain(branch) ? PLAIN_FORMAT : PLACED_FORMAT;
    return record_save(path, format, record, error);
}

bool branch_save_if_recorded(const struct branch *branch, struct error *error)
{
    return branch->activity == ACTIVITY_CREATING || branch->activity == ACTIVITY_DESTROYING ||
           branch_save(branch, error);
}

bool branch_forget(const struct branch *branch, struct error *error)
{
    AUTO_FREE char *path = record_path(branch->core, branch->id);
    return file_remove_tree(path, error);
}

static bool load_repos(struct branch *branch, const json_t *repos)
{
    for (size_t i = 0; i < json_array_size(repos); i++) {
        const json_t *item = json_array_get(repos, i);
        struct branch_repo repo = {record_unpack_bytes(json_object_get(item, "path")),
                                   record_unpack_bytes(json_object_get(item, "checkout")),
                                   mem_strdup(record_text(item, "store")),
                                   mem_strdup(record_text(item, "key")),
                                   mem_strdup(record_text(item, "base"))};
        ARRAY_PUSH(branch->repos, branch->repo_count) = repo;
        if (!repo.path || !repo.store || !repo.key)
            return false;
    }
    return true;
}

static bool load_mounts(struct branch *branch, const json_t *mounts)
{
    for (size_t i = 0; i < json_array_size(mounts); i++) {
        const json_t *item = json_array_get(mounts, i);
        struct machine_mount mount = {record_unpack_bytes(json_object_get(item, "source")),
                                      record_unpack_bytes(json_object_get(item, "target")),
                                      record_bool(item, "overlay")};
        ARRAY_PUSH(branch->mounts, branch->mount_count) = mount;
        if (!mount.source || !mount.target)
            return false;
    }
    return true;
}

static bool load_trashed(struct branch *branch, const json_t *item)
{
    if (!item)
        return true;
    branch->trashed = mem_alloc(sizeof *branch->trashed);
    *branch->trashed =
        (struct trashed){record_number(item, "time"), mem_strdup(record_text(item, "saved")),
                         record_int(item, "size"), record_bool(item, "rolled_back"),
                         record_bool(item, "was_running")};
    return branch->trashed->time > 0 && branch->trashed->saved;
}

/* False if a field is missing or invalid. */
static bool unpack(struct branch *branch, const json_t *record)
{
    const json_t *limits = json_object_get(record, "limits");
    branch->parent = mem_strdup(record_text(record, "parent"));
    branch->image = mem_strdup(record_text(record, "image"));
    branch->created = record_int(record, "created");
    branch->vm = record_bool(record, "vm");
    branch->limits =
        (struct limits){(int)record_int(limits, "millicpus"), record_int(limits, "memory"),
                        (int)record_int(limits, "processes"), record_int(limits, "disk")};
    branch->workdir = record_unpack_bytes(json_object_get(record, "workdir"));
    json_object_update_new(branch->settings, json_deep_copy(json_object_get(record, "settings")));
    /* A network mode that we do not know is never taken for a more open one. */
    return branch_check_name(branch->name, NULL) && branch->parent && branch->image &&
           network_mode_parse(record_text(record, "network"), &branch->network) &&
           load_repos(branch, json_object_get(record, "repos")) &&
           load_mounts(branch, json_object_get(record, "mounts")) &&
           load_trashed(branch, json_object_get(record, "trashed"));
}

struct branch *branch_copy(const struct branch *branch, const char *id)
{
    json_auto_t *record = pack(branch);
    struct branch *copy = branch_new_unlisted(branch->core, id, branch->name);
    copy->engine = branch->engine;
    unpack(copy, record);
    return copy;
}

static bool load(struct core *core, const char *id, struct error *error)
{
    AUTO_FREE char *path = record_path(core, id);
    json_auto_t *record = record_load(path, FORMAT, error);
    if (!record)
        return false;
    struct engine *engine = core_engine(core, record_text_or(record, "host", "local"), error);
    if (!engine)
        return error_prefix(error, "cannot use %s", path);
    struct branch *branch = branch_new_unlisted(core, id, record_text_or(record, "name", ""));
    branch->engine = engine;
    if (!unpack(branch, record)) {
        branch_free(branch);
        return error_set(error, NULL, "%s is damaged: a field is missing or invalid", path);
    }
    (branch->trashed ? trash_insert : branch_enlist)(branch);
    return true;
}

static bool has_machines(const struct core *core)
{
    for (size_t i = 0; i < core->engine_count; i++)
        if (core->engines[i]->ops->has_machines(core->engines[i]))
            return true;
    return false;
}

bool branch_load_all(struct core *core, struct error *error)
{
    AUTO_FREE char *folder = mem_printf("%s/branches", core->paths->data);
    AUTO_STRV struct strv names = {0};
    /* Taking that for "no branches" would have the collector remove every machine. */
    if (!file_list(folder, &names) && (errno != ENOENT || has_machines(core)))
        return error_set(error,
                         "Restore that folder; or create an empty one, to discard every branch.",
                         "cannot read %s: %s", folder, strerror(errno));
    for (size_t i = 0; i < names.count; i++) {
        if (!text_ends(names.items[i], ".json"))
            continue;
        AUTO_FREE char *id = mem_strndup(names.items[i], strlen(names.items[i]) - strlen(".json"));
        AUTO_ERROR struct error problem = {0};
        if (!load(core, id, &problem)) {
            log_line("%s", problem.message);
            strv_add(&core->unreadable_ids, id);
            strv_add(&core->problems, problem.message);
        }
    }
    return file_make_dirs(folder, 0700, error);
}
