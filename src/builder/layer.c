#include "builder/layer.h"

#include "base/asset.h"
#include "base/text.h"
#include "branch/power.h"
#include "branch/record.h"
#include "broker/egress.h"
#include "broker/sources.h"
#include "builder/base.h"
#include "builder/build_machine.h"
#include "builder/collect.h"
#include "builder/compose.h"
#include "builder/failed.h"
#include "builder/image_builder.h"
#include "builder/origin.h"
#include "builder/origin_oci.h"
#include "link/run.h"
#include "template/host_file.h"
#include "template/image.h"
#include "template/library.h"

struct layer_job {
    struct platform platform;
    const struct catalog *catalog;
    char *name;
    bool if_missing;
    const char *folder;
    struct recipe recipe;
    struct branch *machine;   /* whose `parent` is `name` */
    char *image, *base_image; /* pinned; the second only for a root template */
    bool saved, from_oci;
    struct buf family;
    struct plan plan;
    struct error failure; /* of a step */
    bool kept;
};

static void free_layer(struct layer_job *layer)
{
    image_unpin(layer->platform.core, layer->image);
    image_unpin(layer->platform.core, layer->base_image);
    free(layer->name);
    recipe_free(&layer->recipe);
    buf_free(&layer->family);
    plan_free(&layer->plan);
    error_clear(&layer->failure);
}

static void resolve(struct job *job, struct layer_job *layer)
{
    if (!recipe_find(&layer->recipe, layer->catalog, layer->name, NULL, job_error(job)))
        return;
    const struct definition *definition = layer->recipe.definition;
    AUTO_IMAGE_RECORD struct image_record own = {0};
    if (image_inputs_are_built(&definition->tpl) &&
        !(image_find(layer->platform, &layer->recipe, definition, &own) && layer->if_missing))
        image_builder_prepare(job, layer->platform, &definition->tpl);
}

/* A job that waits here has no machine, so two can never wait for each other. */
static void await_turn(struct job *job, struct layer_job *layer)
{
    const struct core *core = layer->platform.core;
    for (size_t i = 0; i < core->branch_count; i++) {
        const struct branch *other = core->branches[i];
        struct job *builder = jobs_find(core->jobs, other->builder_job);
        if (other->internal && builder && text_equal(other->parent, layer->name) &&
            platform_equal(platform_of(other), layer->platform)) {
            job_label(job, "Waiting for another build of %s", layer->name);
            job_await(job, builder);
            job_repeat(job);
            return;
        }
    }
}

static char *choose_image(struct job *job, struct layer_job *layer, const struct image_record *own)
{
    const struct recipe *recipe = &layer->recipe;
    if ((layer->saved = own->saved))
        return mem_strdup(own->parent_image);
    struct platform other = image_saved_elsewhere(layer->platform, recipe);
    if (other.engine) {
        error_set(job_error(job), "Use it there, or write its changes into a definition.",
                  "%s is a saved %s, whose files are on the host %s", layer->name,
                  other.vm ? "virtual machine" : "branch", other.engine->host);
        return NULL;
    }
    if (recipe->chain.count == 1) {
        layer->from_oci = origin_oci_is(layer->platform.core->paths, recipe->definition);
        if (layer->from_oci && !base_keep_distributions(layer->machine, job_error(job)))
            return NULL;
        layer->base_image = image_pin_new(layer->platform.core);
        origin_import(job, layer->platform, recipe, layer->base_image);
        return mem_strdup(layer->base_image);
    }
    const struct definition *parent = recipe->chain.items[recipe->chain.count - 2];
    AUTO_IMAGE_RECORD struct image_record record = {0};
    if (!image_find(layer->platform, recipe, parent, &record))
        error_set(job_error(job), "Try again.", "%s is no longer built", parent->name);
    return mem_strdup(record.image);
}

static void add_notes(struct job *job, const struct strv *notes)
{
    EACH (note, notes->items, notes->count)
        job_note(job, "%s", *note);
}

static void reserve_machine(struct job *job, struct layer_job *layer)
{
    struct core *core = layer->platform.core;
    struct engine *engine = layer->platform.engine;
    AUTO_IMAGE_RECORD struct image_record own = {0};
    if (image_find(layer->platform, &layer->recipe, layer->recipe.definition, &own) &&
        layer->if_missing) {
        job_return(job);
        return;
    }
    job_label(job, "Building %s", layer->name);
    AUTO_FREE char *name = failed_name(layer->name, "build");
    struct branch *machine = layer->machine = platform_new_machine(layer->platform, name);
    /* A base system is set up in a container, whose ids are those that every branch can have. */
    if (!engine->can.vm_images && layer->recipe.chain.count > 1)
        machine->vm = layer->recipe.type == TEMPLATE_VM;
    library_keep_folder(machine, layer->folder);
    machine->parent = mem_strdup(layer->name);
    machine->builder_job = job_info(job)->id;
    layer->image = image_pin_new(core);
    AUTO_STRV struct strv notes = {0};
    if (!egress_choose(machine, NULL, &layer->recipe, job_error(job)) ||
        !host_file_mount_all(machine, &layer->recipe, &notes, job_error(job)))
        return;
    add_notes(job, &notes);
    struct machine_config config = power_config(machine, false);
    if (engine->ops->admit(engine, &config, job_error(job)))
        machine->image = choose_image(job, layer, &own);
}

static void start_machine(struct job *job, struct layer_job *layer)
{
    struct branch *machine = layer->machine;
    layer->platform.engine->ops->create(layer->platform.engine, job, machine->id, machine->image);
    build_machine_restart(job, machine, layer->base_image);
}

static void ask_packages(struct job *job, struct layer_job *layer, const char *verb,
                         struct buf *out)
{
    link_run(job, layer->machine->link,
             &(struct command){
                 LIST("sh", "-c", asset_text("src/builder/packages.sh"), "packages.sh", verb),
                 .login = !out},
             (struct run_input){0},
             (struct job_capture){"cannot use the base system", out, .log = !out});
}

static void find_family(struct job *job, struct layer_job *layer)
{
    ask_packages(job, layer, "family", &layer->family);
}

static void adopt_image(struct job *job, struct layer_job *layer)
{
    if (layer->from_oci)
        base_adopt_image(job, layer->machine, !layer->machine->bare);
}

static void prepare_base(struct job *job, struct layer_job *layer)
{
    base_prepare(job, layer->machine);
}

static void boot_base(struct job *job, struct layer_job *layer)
{
    build_machine_restart(job, layer->machine, false);
}

static void complete_base(struct job *job, struct layer_job *layer)
{
    ask_packages(job, layer, "essentials", NULL);
}

/* An image has only now got systemd, which the template's steps may want running. */
static void boot_image(struct job *job, struct layer_job *layer)
{
    if (layer->from_oci)
        boot_base(job, layer);
}

/* It is prepared before the first boot, and again once it has the programs that that needs. */
SUBROUTINE(set_up_base_steps, struct layer_job,
           .steps = {{"Setting up the base system", adopt_image},
                     {NULL, prepare_base},
                     {NULL, boot_base},
                     {NULL, complete_base},
                     {NULL, adopt_image},
                     {NULL, prepare_base},
                     {NULL, boot_image}});

static void set_up_base(struct job *job, struct layer_job *layer)
{
    if (layer->base_image)
        set_up_base_steps(job, layer);
}

static void do_steps(struct job *job, struct layer_job *layer)
{
    enum package_family family =
        text_starts(buf_text(&layer->family), "dnf") ? FAMILY_DNF : FAMILY_APT;
    if (!plan_make(&layer->plan, layer->platform.core->paths, &layer->recipe, family,
                   job_error(job)))
        return;
    add_notes(job, &layer->plan.notes);
    build_machine_run(job, layer->machine, &layer->plan, &layer->failure);
}

static void add_services(struct job *job, struct layer_job *layer)
{
    if (!layer->failure.message)
        compose_install(job, layer->machine, &layer->recipe, &layer->failure);
}

static void query_sources(struct job *job, struct layer_job *layer)
{
    if (!layer->failure.message)
        sources_query(job, layer->machine);
}

static void seal(struct job *job, struct layer_job *layer)
{
    layer->kept = layer->failure.message;
    if (layer->kept)
        failed_announce(layer->machine, "failed-build", &layer->failure, job_error(job));
    else
        build_machine_seal(job, layer->machine, layer->image);
}

static void publish(struct job *job, struct layer_job *layer)
{
    if (image_publish(job, layer->platform, &layer->recipe, layer->image, layer->machine->image,
                      layer->saved))
        job_result_add(job, "built", json_string(layer->name));
}

static void stop_machine(struct job *job, struct layer_job *layer)
{
    if (layer->kept)
        power_off(job, layer->machine, false);
    else if (layer->machine)
        layer->platform.engine->ops->destroy(layer->platform.engine, job, layer->machine->id);
}

static void start_as_branch(struct job *job, struct layer_job *layer)
{
    layer->kept = layer->kept && failed_start(job, layer->machine, &layer->recipe);
}

static void clean_up(struct job *job, struct layer_job *layer)
{
    if (layer->kept) {
        layer->machine->internal = false;
        layer->machine->builder_job = 0;
    } else if (layer->machine) {
        branch_remove(layer->machine, job);
    }
    collect_everywhere(layer->platform.core);
    core_changed(layer->platform.core);
}

ROUTINE(layer_build_steps, struct layer_job,
        .steps = {{NULL, resolve},
                  {NULL, await_turn},
                  {NULL, reserve_machine},
                  {NULL, start_machine},
                  {NULL, find_family},
                  {NULL, set_up_base},
                  {NULL, do_steps},
                  {NULL, add_services},
                  {NULL, query_sources},
                  {NULL, seal},
                  {NULL, publish}},
        .undo = {{NULL, stop_machine}, {NULL, start_as_branch}}, .finally = {{NULL, clean_up}},
        .free_state = free_layer);

void layer_build(struct job *job, struct platform platform, const struct catalog *catalog,
                 const char *folder, const char *name, bool if_missing)
{
    if (!json_object_get(job_info(job)->result, "built"))
        job_result(job, "built", json_array());
    layer_build_steps(job,
                      (struct layer_job){platform, catalog, mem_strdup(name), if_missing, folder});
}
