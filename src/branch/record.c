#include "branch/record.h"

#include "base/file.h"
#include "base/log.h"
#include "base/record.h"
#include "base/saver.h"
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

/* The members that are stored as they are. A branch is too large for CODEC()'s functions. */
typedef struct branch Self;
static const struct codec_field fields[] = {
    FIELD(name),
    FIELD(parent),
    FIELD(image),
    FIELD(created),
    STRUCT(limits, limits),
    BYTES(workdir),
    {"subfolder", offsetof(Self, subfolder), CODEC_BYTES, CODEC_OMIT},
    ARRAY(repos, repo_count, branch_repo),
    ARRAY(mounts, mount_count, machine_mount),
    POINTER(trashed, trashed),
    {0}};
static const struct codec stored = {sizeof(struct branch), fields};

void branch_free_stored(struct branch *branch)
{
    codec_free(&stored, branch);
}

static bool is_plain(const struct branch *branch)
{
    return !branch->vm && !branch->engine->can.remote;
}

static json_t *pack(const struct branch *branch)
{
    json_t *record =
        json_pack("{ss ss sO}", "host", branch->engine->host, "network",
                  network_mode_names[branch->network], "settings", setting_set_write(branch));
    codec_write(&stored, branch, true, record);
    if (!branch->trashed)
        json_object_del(record, "trashed");
    if (!is_plain(branch))
        json_object_set_new(record, "vm", json_boolean(branch->vm));
    return record;
}

bool branch_save(const struct branch *branch, struct error *error)
{
    json_auto_t *record = pack(branch);
    AUTO_FREE char *path = record_path(branch->core, branch->id);
    int format = branch->trashed ? FORMAT : is_plain(branch) ? PLAIN_FORMAT : PLACED_FORMAT;
    return saver_save(branch->core->saver, path, format, record, error);
}

bool branch_save_in(struct job *job, const struct branch *branch)
{
    bool saved = branch_save(branch, job_error(job));
    saver_await(branch->core->saver, job);
    return saved;
}

bool branch_save_if_recorded(const struct branch *branch, struct error *error)
{
    return branch->activity == STATUS_CREATING || branch->activity == STATUS_DESTROYING ||
           branch_save(branch, error);
}

bool branch_forget(const struct branch *branch, struct error *error)
{
    AUTO_FREE char *path = record_path(branch->core, branch->id);
    saver_cancel(branch->core->saver, path);
    return file_remove_tree(path, error);
}

/* False if a field is missing or invalid. */
static bool unpack(struct branch *branch, const json_t *record)
{
    codec_read(&stored, record, branch);
    branch->vm = record_bool(record, "vm");
    setting_set_read(branch, json_object_get(record, "settings"));
    const struct trashed *trashed = branch->trashed;
    /* A network mode that we do not know is never taken for a more open one. */
    bool valid =
        branch->name && branch_check_name(branch->name, NULL) && branch->parent && branch->image &&
        network_mode_parse(record_text(record, "network"), &branch->network) &&
        (trashed ? trashed->time > 0 && trashed->saved : !json_object_get(record, "trashed"));
    EACH (repo, branch->repos, branch->repo_count)
        valid &= repo->path && repo->store && repo->key;
    EACH (mount, branch->mounts, branch->mount_count)
        valid &= mount->source && mount->target;
    return valid;
}

struct branch *branch_copy(const struct branch *branch, const char *id)
{
    json_auto_t *record = pack(branch);
    struct branch *copy = branch_new_unlisted(branch->core, id, NULL);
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
    struct branch *branch = branch_new_unlisted(core, id, NULL);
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
    EACH (name, names.items, names.count) {
        if (!text_ends(*name, ".json"))
            continue;
        AUTO_FREE char *id = mem_strndup(*name, strlen(*name) - strlen(".json"));
        AUTO_ERROR struct error problem = {0};
        if (!load(core, id, &problem)) {
            log_line("%s", problem.message);
            strv_add(&core->unreadable_ids, id);
            strv_add(&core->problems, problem.message);
        }
    }
    return file_make_dirs(folder, 0700, error);
}
