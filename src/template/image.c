#include "template/image.h"

#include "base/file.h"
#include "base/record.h"
#include "base/saver.h"
#include "base/text.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

enum { FORMAT = 1 };

/* The root of a project whose definitions go into `layer` or its ancestors, or NULL. */
static const char *project_of(const struct recipe *recipe, const struct definition *layer)
{
    for (size_t i = 0; i < recipe->chain.count; i++) {
        const struct definition *link = recipe->chain.items[i];
        if (link->origin == ORIGIN_PROJECT)
            return link->root;
        EACH (install, recipe->installs.items, recipe->installs.count)
            if (install->layer == link && install->definition->origin == ORIGIN_PROJECT)
                return install->definition->root;
        if (link == layer)
            break;
    }
    return layer && layer->origin == ORIGIN_PROJECT ? layer->root : NULL;
}

static char *folder_of(struct platform platform)
{
    const char *data = platform.core->paths->data;
    if (!platform.engine->can.remote)
        return mem_printf("%s/templates", data);
    return mem_printf("%s/hosts/%s/%stemplates", data, platform.engine->host,
                      platform.vm ? "vm-" : "");
}

static char *record_path(struct platform platform, const char *name, const char *project)
{
    AUTO_FREE char *folder = folder_of(platform);
    return mem_printf("%s/%s%s%.32s.json", folder, name, project ? "@" : "",
                      project ? digest_of(project, strlen(project)).hex : "");
}

bool image_find(struct platform platform, const struct recipe *recipe,
                const struct definition *layer, struct image_record *record)
{
    AUTO_FREE char *path = record_path(platform, layer->name, project_of(recipe, layer));
    json_auto_t *saved = record_load(path, FORMAT, NULL);
    *record = image_record_read(saved);
    record->rooted = record->parent_image && (!layer->tpl.parent || record->saved) &&
                     !text_equal(record->parent_image, record->image);
    return record->image && platform.engine->ops->image_size(platform.engine, record->image) >= 0;
}

struct platform image_saved_elsewhere(struct platform platform, const struct recipe *recipe)
{
    struct platform other;
    for (size_t i = 0; (other = platform_at(platform.core, i)).engine; i++) {
        AUTO_IMAGE_RECORD struct image_record record = {0};
        if (image_find(other, recipe, recipe->definition, &record) && record.saved &&
            !platform_equal(other, platform))
            break;
    }
    return other;
}

bool image_publish(struct job *job, struct platform platform, const struct recipe *recipe,
                   const char *image, const char *parent_image, bool saved)
{
    const char *project = project_of(recipe, recipe->definition);
    AUTO_FREE char *folder = folder_of(platform);
    AUTO_FREE char *path = record_path(platform, recipe->definition->name, project);
    json_auto_t *record =
        json_pack("{ss ss? ss ss sb sI so}", "image", image, "parent_image", parent_image,
                  "fingerprint", recipe->fingerprint.hex, "coppice", PACKAGE_VERSION, "saved",
                  saved, "built", (json_int_t)time(NULL), "project", record_pack_bytes(project));
    if (!file_make_dirs(folder, 0700, job_error(job)) ||
        !record_put(path, FORMAT, record, job_error(job)))
        return false;
    saver_flush(platform.core->saver, path);
    saver_await(platform.core->saver, job); /* before the image that it named is collected */
    return true;
}

bool image_remove(struct platform platform, const struct recipe *recipe, const char *name,
                  bool even_saved, struct error *error)
{
    AUTO_FREE char *path = record_path(platform, name, project_of(recipe, recipe->definition));
    json_auto_t *record = record_load(path, FORMAT, NULL);
    if (record_bool(record, "saved") && !even_saved)
        return error_set(error, "--force removes it all the same.",
                         "%s is a saved branch, whose files no build could bring back", name);
    if (unlink(path) == 0)
        return true;
    return errno == ENOENT ? error_set(error, "`coppice templates` shows those that are.",
                                       "no template named %s is built", name)
                           : error_errno(error, "cannot remove %s", path);
}

int64_t image_own_size(struct platform platform, const struct image_record *record)
{
    struct engine *engine = platform.engine;
    int64_t below = record->rooted ? engine->ops->image_size(engine, record->parent_image) : 0;
    return engine->ops->image_size(engine, record->image) + MAX(below, 0);
}

unsigned image_changes(struct platform platform, const struct recipe *recipe,
                       const struct image_record *record)
{
    unsigned changes = 0;
    if (record->version && !record->saved && !text_equal(record->version, PACKAGE_VERSION))
        changes |= IMAGE_OTHER_VERSION;
    if (!text_equal(record->fingerprint, recipe->fingerprint.hex))
        changes |= IMAGE_DEFINITION_CHANGED;
    AUTO_IMAGE_RECORD struct image_record parent = {0};
    if (recipe->chain.count > 1 && !record->saved &&
        image_find(platform, recipe, recipe->chain.items[recipe->chain.count - 2], &parent) &&
        !text_equal(parent.image, record->parent_image))
        changes |= IMAGE_PARENT_REBUILT;
    return changes;
}

char *image_pin_new(struct core *core)
{
    char *image = record_new_id();
    strv_add(&core->pinned_images, image);
    return image;
}

void image_unpin(struct core *core, char *image)
{
    if (image)
        strv_remove(&core->pinned_images, image);
    free(image);
}

/* Adds the platform's records, each with its "path". False, with errno, if they cannot be listed.
 */
static bool add_records(struct platform platform, json_t *records)
{
    AUTO_FREE char *folder = folder_of(platform);
    AUTO_STRV struct strv files = {0};
    if (!file_list(folder, &files))
        return false;
    EACH (file, files.items, files.count) {
        if (!text_ends(*file, ".json"))
            continue;
        AUTO_FREE char *path = mem_printf("%s/%s", folder, *file);
        json_t *record = record_load(path, FORMAT, NULL);
        record = record ? record : json_object();
        json_object_set_new(record, "path", record_pack_bytes(path));
        json_array_append_new(records, record);
    }
    return true;
}

bool image_any_saved(struct platform platform)
{
    json_auto_t *records = json_array();
    add_records(platform, records);
    for (size_t i = 0; i < json_array_size(records); i++)
        if (record_bool(json_array_get(records, i), "saved"))
            return true;
    return false;
}

bool image_list_needed(struct core *core, struct engine *engine, struct strv *images)
{
    json_auto_t *records = json_array();
    struct platform platform;
    for (size_t i = 0; (platform = platform_at(core, i)).engine; i++)
        if (!add_records(platform, records) &&
            (errno != ENOENT || (platform.engine == engine && !engine->can.remote)))
            return false;
    EACH_ITEM (record, records) {
        AUTO_FREE char *project = record_unpack_bytes(json_object_get(record, "project"));
        AUTO_FREE char *path = record_unpack_bytes(json_object_get(record, "path"));
        if (!record_text(record, "image"))
            return false;
        if (project && !record_bool(record, "saved") && !file_exists(project))
            unlink(path);
        else
            strv_add(images, record_text(record, "image"));
        if (record_bool(record, "saved") && record_text(record, "parent_image"))
            strv_add(images, record_text(record, "parent_image"));
    }
    return true;
}
