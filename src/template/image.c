#include "template/image.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/branch.h"

enum { FORMAT = 1 };

bool image_load(const struct core *core, const char *name, struct image_record *record)
{
    AUTO_FREE char *path = mem_printf("%s/templates/%s.json", core->paths->data, name);
    json_auto_t *saved = record_load(path, FORMAT, NULL);
    *record = (struct image_record){
        mem_strdup(record_text(saved, "image")), mem_strdup(record_text(saved, "parent_image")),
        mem_strdup(record_text(saved, "fingerprint")), record_int(saved, "built")};
    return record->image && core->engine->ops->image_size(core->engine, record->image) >= 0;
}

bool image_save(const struct core *core, const char *name, const struct image_record *record,
                struct error *error)
{
    AUTO_FREE char *folder = mem_printf("%s/templates", core->paths->data);
    AUTO_FREE char *path = mem_printf("%s/%s.json", folder, name);
    json_auto_t *saved =
        json_pack("{ss ss? ss? sI}", "image", record->image, "parent_image", record->parent_image,
                  "fingerprint", record->fingerprint, "built", (json_int_t)record->built);
    return file_make_dirs(folder, 0700, error) && record_save(path, FORMAT, saved, error);
}

void image_record_free(struct image_record *record)
{
    free(record->image);
    free(record->parent_image);
    free(record->fingerprint);
    *record = (struct image_record){0};
}

/* False if a record cannot be read, since any image could be the one that it names. */
static bool add_template_images(const struct core *core, struct strv *images)
{
    AUTO_FREE char *folder = mem_printf("%s/templates", core->paths->data);
    AUTO_STRV struct strv files = {0};
    file_list(folder, &files);
    for (size_t i = 0; i < files.count; i++) {
        if (!text_ends(files.items[i], ".json"))
            continue;
        *strrchr(files.items[i], '.') = '\0';
        AUTO_IMAGE_RECORD struct image_record record = {0};
        image_load(core, files.items[i], &record);
        if (!record.image)
            return false;
        strv_add(images, record.image);
    }
    return true;
}

static void collect(struct job *job, void *state)
{
    struct core *core = *(struct core **)state;
    AUTO_STRV struct strv machines = {0};
    AUTO_STRV struct strv images = {0};
    strv_extend(&machines, strv_list(&core->unreadable_ids));
    strv_extend(&images, strv_list(&core->pinned_images));
    for (size_t i = 0; i < core->branch_count; i++) {
        strv_add(&machines, core->branches[i]->id);
        if (core->branches[i]->image)
            strv_add(&images, core->branches[i]->image);
    }
    bool certain = add_template_images(core, &images);
    core->engine->ops->collect(core->engine, job, &machines, certain ? &images : NULL);
}

void image_collect(struct core *core)
{
    static const struct step steps[] = {{NULL, collect}, {0}};
    static const struct routine routine = {sizeof(struct core *), steps};
    *(struct core **)job_call(job_new(core->jobs, "collect", NULL, NULL), &routine) = core;
}
