#include "review/cached.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/record.h"
#include "base/saver.h"
#include "base/text.h"
#include "review/git.h"

#include <time.h>

enum { FORMAT = 1 };

char *cached_path(const struct core *core, const char *image, const char *file)
{
    return mem_printf("%s/checkouts/%s/%s", core->paths->data, image, file);
}

json_t *cached_load(const struct core *core)
{
    AUTO_FREE char *folder = cached_path(core, "", "");
    AUTO_STRV struct strv images = file_names(folder);
    json_t *layers = json_array();
    EACH (image, images.items, images.count) {
        AUTO_FREE char *path = cached_path(core, *image, "layer.json");
        json_t *layer = record_load(path, FORMAT, NULL);
        layer = layer ? layer : json_object();
        json_object_set_new(layer, "image", json_string(*image));
        size_t at = 0;
        while (record_int(json_array_get(layers, at), "made") > record_int(layer, "made"))
            at++;
        json_array_insert_new(layers, at, layer);
    }
    return layers;
}

/* Where the store's history is cut off. */
static struct digest read_boundary(const struct core *core, const struct branch_repo *repo)
{
    AUTO_FREE char *store = git_store_path(core, repo);
    AUTO_FREE char *path = mem_printf("%s/shallow", store);
    AUTO_BUF struct buf shallow = {0};
    file_read(path, 1 << 20, &shallow, NULL);
    return digest_of(buf_text(&shallow), shallow.length);
}

bool cached_suits(const json_t *layer, const struct core *core, const struct branch_repo *repo)
{
    return text_equal(record_text(layer, "store"), repo->store) && record_text(layer, "commit") &&
           text_equal(record_text(layer, "boundary"), read_boundary(core, repo).hex);
}

bool cached_save(const struct core *core, const char *image, const char *parent_image,
                 const struct branch_repo *repo, const char *shape, bool has_objects,
                 struct error *error)
{
    AUTO_FREE char *path = cached_path(core, image, "layer.json");
    json_auto_t *layer =
        json_pack("{ss* ss ss ss so ss sb sI}", "shape", shape, "parent_image", parent_image,
                  "store", repo->store, "commit", repo->base, "checkout",
                  record_pack_bytes(repo->checkout), "boundary", read_boundary(core, repo).hex,
                  "has_objects", has_objects, "made", (json_int_t)time(NULL));
    return record_put(path, FORMAT, layer, error) && saver_flush(core->saver, path);
}

struct seeding {
    const struct core *core;
    const struct branch_repo *repo;
    json_t *layer;
    int status;
};

void cached_link_objects(struct job *job, const char *from, const char *to, int *status)
{
    job_spawn(job, &(struct proc_spec){LIST("cp", "--archive", "--link", "--force", from, to)},
              (struct job_capture){"cannot link the repository's objects", .status = status});
}

static void restore_objects(struct job *job, struct seeding *seeding)
{
    AUTO_FREE char *objects =
        cached_path(seeding->core, record_text(seeding->layer, "image"), "objects");
    AUTO_FREE char *store = git_store_path(seeding->core, seeding->repo);
    cached_link_objects(job, objects, store, &seeding->status);
}

/* The ref tells git that the history is whole, so that a fetch neither checks nor copies it. */
static void restore_ref(struct job *job, struct seeding *seeding)
{
    AUTO_FREE char *ref = git_ref(seeding->repo, "base");
    if (!seeding->status)
        git_in_store(
            job, seeding->core, seeding->repo,
            (struct git_call){LIST("update-ref", ref, record_text(seeding->layer, "commit"))},
            (struct job_capture){"cannot restore the history", NULL, &seeding->status});
}

ROUTINE(cached_seed_steps, struct seeding, .steps = {{NULL, restore_objects}, {NULL, restore_ref}},
        .owns = {FIELD(layer)});

void cached_seed(struct job *job, const struct core *core, const struct branch_repo *repo)
{
    json_auto_t *layers = cached_load(core);
    for (size_t i = json_array_size(layers); i-- > 0;) {
        json_t *layer = json_array_get(layers, i);
        if (cached_suits(layer, core, repo) && record_bool(layer, "has_objects"))
            cached_seed_steps(job, (struct seeding){core, repo, json_incref(layer)});
    }
}
