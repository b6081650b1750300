#include "builder/checkout_cache.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/power.h"
#include "builder/build_machine.h"
#include "builder/collect.h"
#include "review/cached.h"
#include "review/git.h"
#include "template/image.h"

#include <time.h>
#include <unistd.h>

enum { LAYERS_PER_CHECKOUT = 3 };
/* A layer is made afresh after a week, before the commits on top of it pile up. */
enum { FRESH_SECONDS = 7 * 24 * 3600 };

struct cache_search {
    struct branch *branch;
    struct checkout *checkout;
    json_t *layers; /* those left to try; `compared` says that git has checked the first */
    bool compared;
    int status;
    char *image; /* pinned: a new layer */
    struct branch *machine;
};

static void free_search(struct cache_search *search)
{
    json_decref(search->layers);
    image_unpin(search->branch->core, search->image);
}

static bool is_candidate(const struct cache_search *search, const json_t *layer)
{
    const struct branch *branch = search->branch;
    struct engine *engine = branch->engine;
    return text_equal(record_text(layer, "parent_image"), branch->image) &&
           text_equal(record_text(layer, "shape"), search->checkout->shape) &&
           cached_suits(layer, branch->core, branch->repos) &&
           engine->ops->image_size(engine, record_text(layer, "image")) >= 0;
}

static void adopt(struct cache_search *search, const char *image, const char *commit)
{
    mem_replace(&search->branch->image, image);
    mem_replace(&search->checkout->cached, commit);
}

static void find_layer(struct job *job, struct cache_search *search)
{
    const struct branch_repo *repo = search->branch->repos;
    const json_t *layer = json_array_get(search->layers, 0);
    if (!layer)
        return;
    const char *commit = record_text(layer, "commit");
    bool candidate = is_candidate(search, layer);
    if (candidate && (text_equal(commit, repo->base) || (search->compared && !search->status))) {
        adopt(search, record_text(layer, "image"), commit);
        job_return(job);
        return;
    }
    search->compared =
        candidate && !search->compared && time(NULL) - record_int(layer, "made") < FRESH_SECONDS;
    if (search->compared)
        git_in_store(job, search->branch->core, repo,
                     (struct git_call){LIST("merge-base", "--is-ancestor", commit, repo->base)},
                     (struct job_capture){"cannot compare commits", NULL, &search->status});
    else
        json_array_remove(search->layers, 0);
    job_repeat(job);
}

static void start_machine(struct job *job, struct cache_search *search)
{
    struct core *core = search->branch->core;
    search->image = image_pin_new(core);
    search->machine = platform_new_machine(platform_of(search->branch), "checkout");
    search->machine->vm = search->branch->vm; /* it runs the template's programs */
    search->machine->image = mem_strdup(search->branch->image);
    struct engine *engine = search->machine->engine;
    engine->ops->create(engine, job, search->machine->id, search->machine->image);
    power_on(job, search->machine, true);
}

static void fill_machine(struct job *job, struct cache_search *search)
{
    const struct branch_repo *repo = search->branch->repos;
    checkout_send_layer(job, search->machine, repo, search->checkout);
    AUTO_FREE char *store = git_store_path(search->branch->core, repo);
    AUTO_FREE char *objects = mem_printf("%s/objects", store);
    AUTO_FREE char *folder = cached_path(search->branch->core, search->image, "");
    if (file_make_dirs(folder, 0700, job_error(job)))
        cached_link_objects(job, objects, folder, &search->status);
}

static void clean_machine(struct job *job, struct cache_search *search)
{
    build_machine_remove_identity(job, search->machine);
}

static void stop_machine(struct job *job, struct cache_search *search)
{
    power_off(job, search->machine, false);
}

static void commit_machine(struct job *job, struct cache_search *search)
{
    struct engine *engine = search->branch->engine;
    engine->ops->commit(engine, job, search->machine->id, search->image);
}

static void record_layer(struct job *job, struct cache_search *search)
{
    const struct branch *branch = search->branch;
    const struct branch_repo *repo = branch->repos;
    if (cached_save(branch->core, search->image, branch->image, repo, search->checkout->shape,
                    !search->status, job_error(job)))
        adopt(search, search->image, repo->base);
}

static void drop_machine(struct job *job, struct cache_search *search)
{
    if (search->machine) {
        branch_remove(search->machine, job);
        collect_everywhere(search->branch->core);
    }
}

ROUTINE(checkout_cache_use_steps, struct cache_search,
        .steps = {{NULL, find_layer},
                  {"Caching the repository", start_machine},
                  {NULL, fill_machine},
                  {NULL, clean_machine},
                  {NULL, stop_machine},
                  {NULL, commit_machine},
                  {NULL, record_layer}},
        .finally = {{NULL, drop_machine}}, .free_state = free_search);

void checkout_cache_use(struct job *job, struct branch *branch, struct checkout *checkout)
{
    if (checkout->large)
        checkout_cache_use_steps(
            job, (struct cache_search){branch, checkout, cached_load(branch->core)});
}

static size_t count_newer(const json_t *layers, size_t index)
{
    const json_t *layer = json_array_get(layers, index);
    size_t count = 0;
    for (size_t i = 0; i < index; i++) {
        const json_t *other = json_array_get(layers, i);
        count += text_equal(record_text(other, "store"), record_text(layer, "store")) &&
                 text_equal(record_text(other, "parent_image"), record_text(layer, "parent_image"));
    }
    return count;
}

void checkout_cache_sweep(struct job *job, const struct core *core, struct strv *images)
{
    enum { KEPT_SECONDS = 30 * 24 * 3600 };
    json_auto_t *layers = cached_load(core);
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const json_t *layer = json_array_get(layers, i);
        const char *image = record_text_or(layer, "image", "");
        AUTO_FREE char *checkout = record_unpack_bytes(json_object_get(layer, "checkout"));
        if (!*image || strv_contains(&core->pinned_images, image))
            continue;
        if (checkout && file_exists(checkout) && count_newer(layers, i) < LAYERS_PER_CHECKOUT &&
            strv_contains(images, record_text_or(layer, "parent_image", "")) &&
            time(NULL) - record_int(layer, "made") < KEPT_SECONDS) {
            strv_add(images, image);
            continue;
        }
        AUTO_FREE char *record = cached_path(core, image, "layer.json");
        AUTO_FREE char *folder = cached_path(core, image, "");
        unlink(record);
        job_spawn(job, &(struct proc_spec){LIST("rm", "-rf", folder)},
                  (struct job_capture){"cannot remove a cached checkout"});
    }
}
