#include "template/build.h"

#include "base/record.h"
#include "base/text.h"
#include "branch/power.h"
#include "template/base.h"
#include "template/debian.h"
#include "template/image.h"
#include "template/library.h"

#include <time.h>
#include <unistd.h>

struct build {
    struct core *core;
    char *name;
    char *archive, *base_image;
    struct image_record record;
    struct branch *machine;
};

static char *pin_new_image(struct core *core)
{
    char *image = record_new_id();
    strv_add(&core->pinned_images, image);
    return image;
}

static void free_build(void *state)
{
    struct build *build = state;
    strv_remove(&build->core->pinned_images, build->base_image);
    strv_remove(&build->core->pinned_images, build->record.image);
    free(build->name);
    free(build->archive);
    free(build->base_image);
    image_record_free(&build->record);
}

static void make_base(struct job *job, void *state)
{
    struct build *build = state;
    struct engine *engine = build->core->engine;
    if (engine->ops->admit(engine, &(struct machine_config){0}, job_error(job)))
        debian_bootstrap(job, build->archive);
}

static void import_base(struct job *job, void *state)
{
    struct build *build = state;
    build->core->engine->ops->import(build->core->engine, job, build->base_image, build->archive);
}

static void start_machine(struct job *job, void *state)
{
    struct build *build = state;
    struct branch *machine = build->machine = branch_new(build->core, NULL, "build");
    machine->internal = true;
    machine->image = mem_strdup(build->base_image);
    build->core->engine->ops->create(build->core->engine, job, machine->id, machine->image);
    power_on(job, machine, true);
}

static void prepare_base(struct job *job, void *state)
{
    base_prepare(job, ((struct build *)state)->machine);
}

static void stop_machine(struct job *job, void *state)
{
    power_off(job, ((struct build *)state)->machine, false);
}

static void commit(struct job *job, void *state)
{
    struct build *build = state;
    build->core->engine->ops->commit(build->core->engine, job, build->machine->id,
                                     build->record.image);
}

static void publish(struct job *job, void *state)
{
    struct build *build = state;
    job_commit(job);
    build->record.built = time(NULL);
    image_save(build->core, build->name, &build->record, job_error(job));
}

static void destroy_machine(struct job *job, void *state)
{
    struct build *build = state;
    if (build->machine)
        build->core->engine->ops->destroy(build->core->engine, job, build->machine->id);
}

static void clear_up(struct job *job, void *state)
{
    struct build *build = state;
    unlink(build->archive);
    if (build->machine)
        branch_remove(build->machine, job);
    image_collect(build->core);
    core_changed(build->core);
}

static const struct step steps[] = {
    {NULL, make_base},        {"Unpacking", import_base},
    {NULL, start_machine},    {"Setting up", prepare_base},
    {"Saving", stop_machine}, {NULL, commit},
    {NULL, publish},          {0},
};

struct job *build_start(struct core *core, const char *name, struct error *error)
{
    static const struct step undo[] = {{NULL, destroy_machine}, {0}};
    static const struct step finally[] = {{NULL, clear_up}, {0}};
    static const struct routine routine = {sizeof(struct build), steps, undo, finally, free_build};
    AUTO_FREE char *title = mem_printf("build %s", name);
    struct job *job;
    for (size_t i = 0; (job = jobs_at(core->jobs, i)); i++)
        if (job_info(job)->status < JOB_DONE && text_equal(job_info(job)->title, title))
            return job;
    AUTO_CATALOG struct catalog catalog = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    library_load(core, NULL, &catalog);
    if (!recipe_find(&recipe, &catalog, name, NULL, error))
        return NULL;
    if (!text_equal(name, "tpl-minimal")) {
        error_set(error, "Use tpl-minimal.", "only the base template can be built");
        return NULL;
    }
    job = job_new(core->jobs, title, name, title);
    struct build *build = job_call(job, &routine);
    *build = (struct build){core, mem_strdup(name), .base_image = pin_new_image(core)};
    build->archive = mem_printf("%s/scratch/%s.tar", core->paths->cache, build->base_image);
    build->record.image = pin_new_image(core);
    build->record.fingerprint = mem_strdup(recipe.fingerprint.hex);
    return job;
}
