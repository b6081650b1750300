#include "builder/image_builder.h"

#include "base/asset.h"
#include "base/config.h"
#include "base/file.h"
#include "base/text.h"
#include "branch/power.h"
#include "broker/common/rule.h"
#include "broker/egress.h"
#include "broker/policy/preset.h"
#include "builder/base.h"
#include "builder/build_machine.h"
#include "builder/layer.h"
#include "link/run.h"
#include "oci/settings.h"
#include "template/host_file.h"
#include "template/image.h"
#include "template/library.h"

#include <fcntl.h>

#define DEFINITIONS "src/builder/image_builder/"
#define SCRIPT "src/builder/image_builder.sh"

/* The user's own templates, with the builder's. */
struct builder_template {
    struct platform platform;
    const char *name;
    struct catalog catalog;
    struct recipe recipe;
    size_t next; /* in its chain */
};

static const char *name_for(const struct template_def *tpl)
{
    return tpl->features.json ? "coppice-feature-builder" : "coppice-image-builder";
}

static bool find_template(struct builder_template *own, struct error *error)
{
    own->catalog = library_read(own->platform.core->paths, NULL);
    for (const struct asset *asset = asset_table; asset->name; asset++) {
        if (!text_starts(asset->name, DEFINITIONS))
            continue;
        struct definition *definition =
            definition_parse(DEFINITION_EITHER, asset->name, asset->data, asset->end - asset->data);
        definition->origin = ORIGIN_BUILT_IN;
        ARRAY_PUSH(own->catalog.all, own->catalog.count) = definition;
    }
    if (!recipe_find(&own->recipe, &own->catalog, own->name, NULL, error) ||
        !own->recipe.chain.items)
        return false;
    const struct definition *root = own->recipe.chain.items[0];
    return !image_inputs_are_built(&root->tpl) ||
           error_set(error, "Give that definition another name.",
                     "Dockerfiles and features are built in a copy of " FIRST_TEMPLATE
                     ", so %s cannot have any",
                     root->file);
}

static void free_template(struct builder_template *own)
{
    recipe_free(&own->recipe);
    catalog_free(&own->catalog);
}

static void resolve(struct job *job, struct builder_template *own)
{
    find_template(own, job_error(job));
}

/* The user's templates are built only if they are missing, as for a branch. */
static void build_next(struct job *job, struct builder_template *own)
{
    const struct definition *layer = own->recipe.chain.items[own->next++];
    AUTO_RECIPE struct recipe recipe = {0};
    AUTO_IMAGE_RECORD struct image_record record = {0};
    bool stale = text_starts(layer->file, DEFINITIONS) &&
                 recipe_find(&recipe, &own->catalog, layer->name, NULL, NULL) &&
                 image_find(own->platform, &recipe, layer, &record) &&
                 image_changes(own->platform, &recipe, &record);
    layer_build(job, own->platform, &own->catalog, NULL, layer->name, !stale);
    if (own->next < own->recipe.chain.count)
        job_repeat(job);
}

ROUTINE(prepare_steps, struct builder_template, .steps = {{NULL, resolve}, {NULL, build_next}},
        .free_state = free_template);

void image_builder_prepare(struct job *job, struct platform platform,
                           const struct template_def *tpl)
{
    if (!platform.vm)
        prepare_steps(job, (struct builder_template){platform, name_for(tpl)});
}

struct image_build {
    struct platform platform;
    const struct recipe *recipe;
    const struct image_inputs *inputs;
    const char *folder;
    struct plan plan;
    struct branch *machine;
    struct error failure;
};

static void add_script(struct strv *argv, const char *const *args)
{
    STRV_ADD(argv, "bash", "-c", asset_text(SCRIPT), basename(SCRIPT), IMAGE_BUILD_BUNDLE);
    strv_extend(argv, args);
}

/* Takes the label. The result lasts until the next is added. */
static struct plan_step *add_step(struct image_build *build, char *label, const char *const *args)
{
    struct plan_step *step = &ARRAY_PUSH(build->plan.steps.items, build->plan.steps.count);
    step->label = label;
    add_script(&step->argv, args);
    return step;
}

/* As in Docker, one that is named for the Dockerfile comes first. */
static char *find_ignore_file(const char *dockerfile, const char *context)
{
    AUTO_STRV struct strv paths = {0};
    strv_printf(&paths, "%s.dockerignore", dockerfile);
    strv_printf(&paths, "%s/.dockerignore", context);
    strv_printf(&paths, "%s/.containerignore", context);
    EACH (path, paths.items, paths.count)
        if (file_exists(*path))
            return mem_strdup(*path);
    return NULL;
}

static bool plan_dockerfile(struct image_build *build, struct error *error)
{
    const struct image_inputs *inputs = build->inputs;
    const struct definition *root = build->recipe->definition;
    const struct paths *paths = build->platform.core->paths;
    if (inputs->context) {
        AUTO_FREE char *context = host_file_resolve(paths, root, inputs->context, error);
        if (!context || !host_file_check(paths, context, true, error))
            return false;
        AUTO_FREE char *ignore_file = find_ignore_file(inputs->dockerfile, context);
        add_step(build, mem_printf("Sending %s", inputs->context), LIST("context"))->host_argv =
            STRV_OF(PROC_SELF, "__oci", "pack", context, ignore_file);
    }
    struct plan_step *step = add_step(build, mem_printf("Building %s", root->tpl.dockerfile.file),
                                      LIST("dockerfile", text_or(root->tpl.dockerfile.target, "")));
    strv_extend(&step->argv, strv_list(&inputs->args));
    step->input = mem_strdup(buf_text(&inputs->plan.text));
    return true;
}

static bool plan_features(struct image_build *build, struct error *error)
{
    const struct image_inputs *inputs = build->inputs;
    EACH (feature, inputs->local.items, inputs->local.count) {
        if (!host_file_check(build->platform.core->paths, feature->value, true, error))
            return false;
        add_step(build, mem_printf("Sending %s", feature->key), LIST("feature", feature->key))
            ->host_argv = STRV_OF(PROC_SELF, "__oci", "pack", feature->value);
    }
    if (inputs->lock_file.length)
        add_step(build, mem_strdup("Sending the lock file"), LIST("lock"))->input =
            mem_strdup(inputs->lock_file.data);
    add_step(build, mem_strdup("Installing features"), LIST("features"))->input =
        mem_strdup(inputs->features);
    return true;
}

static void make_plan(struct job *job, struct image_build *build)
{
    const struct image_inputs *inputs = build->inputs;
    for (size_t i = 0; i < inputs->plan.images.count; i++) {
        AUTO_FREE char *folder = mem_printf("%s/%zu", build->folder, i);
        AUTO_FREE char *copy = mem_printf(DOCKERFILE_COPY, i);
        const char *name = oci_source_parse(inputs->plan.images.items[i]).name;
        add_step(build, mem_printf("Loading %s", name), LIST("load", copy))->host_argv =
            STRV_OF(PROC_SELF, "__oci", "pack", folder);
    }
    if ((!inputs->dockerfile || plan_dockerfile(build, job_error(job))) && inputs->features)
        plan_features(build, job_error(job));
}

/* The specification's CLI fetches a feature itself, from a URL or from REGISTRY/PATH. */
static void allow_features(const struct strv *features, json_t *rules)
{
    if (features->count)
        preset_expand("containers", rules, NULL);
    EACH (feature, features->items, features->count) {
        AUTO_FREE char *url =
            mem_printf("%s%s", definition_is_url(*feature) ? "" : "https://", *feature);
        AUTO_FREE char *host = strchr(*feature, '/') ? rule_for_url(url) : NULL;
        AUTO_FREE char *reading = host ? mem_printf("GET,HEAD %s", host) : NULL;
        if (reading && !preset_expand(reading, rules, NULL))
            preset_add_rule(rules, host);
    }
}

static void reserve_machine(struct job *job, struct image_build *build)
{
    struct builder_template own = {build->platform, name_for(&build->recipe->definition->tpl)};
    AUTO_IMAGE_RECORD struct image_record record = {0};
    if (find_template(&own, job_error(job)) &&
        !image_find(build->platform, &own.recipe, own.recipe.definition, &record))
        error_set(job_error(job), "Try again.", "%s is no longer built", own.name);
    free_template(&own);
    if (job_error(job)->message)
        return;
    struct branch *machine = build->machine = platform_new_machine(build->platform, "image-build");
    machine->parent = mem_strdup(build->recipe->definition->name);
    machine->image = mem_strdup(record.image);
    machine->builder_job = job_info(job)->id;
    if (!egress_choose(machine, NULL, build->recipe, job_error(job)))
        return;
    base_allow_distributions(egress_settings(machine)->declared);
    allow_features(&build->inputs->remote, egress_settings(machine)->declared);
    struct machine_config config = power_config(machine, false);
    machine->engine->ops->admit(machine->engine, &config, job_error(job));
}

static void start_machine(struct job *job, struct image_build *build)
{
    struct branch *machine = build->machine;
    machine->engine->ops->create(machine->engine, job, machine->id, machine->image);
    build_machine_restart(job, machine, false);
}

static void run_plan(struct job *job, struct image_build *build)
{
    build_machine_run(job, build->machine, &build->plan, &build->failure);
}

static void receive(struct job *job, struct image_build *build, const char *verb, const char *name)
{
    static const char what[] = "cannot take the image from its builder";
    AUTO_FREE char *path = mem_printf("%s/%s", build->folder, name);
    AUTO_FD int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0) {
        error_errno(job_error(job), "cannot write %s", path);
        return;
    }
    AUTO_STRV struct strv argv = {0};
    add_script(&argv, LIST(verb));
    AUTO_FD int pipe = link_run_piped(
        job, build->machine->link, &(struct command){strv_list(&argv)}, (struct job_capture){what});
    if (pipe >= 0)
        job_spawn(job,
                  &(struct proc_spec){LIST(PROC_SELF, "__oci", "receive"), .stdout_fd = file,
                                      .fd3 = pipe},
                  (struct job_capture){what});
}

static void take_image(struct job *job, struct image_build *build)
{
    if (build->failure.message) {
        error_copy(job_error(job), &build->failure);
        return;
    }
    job_label(job, "Taking the image from its builder");
    receive(job, build, "config", IMAGE_BUILDER_CONFIG);
    receive(job, build, "files", IMAGE_BUILDER_FILES);
}

static void destroy_machine(struct job *job, struct image_build *build)
{
    if (build->machine)
        build->machine->engine->ops->destroy(build->machine->engine, job, build->machine->id);
}

static void forget_machine(struct job *job, struct image_build *build)
{
    if (build->machine)
        branch_remove(build->machine, job);
}

static void free_build(struct image_build *build)
{
    plan_free(&build->plan);
}

ROUTINE(run_steps, struct image_build,
        .steps = {{NULL, make_plan},
                  {NULL, reserve_machine},
                  {"Starting the image's builder", start_machine},
                  {NULL, run_plan},
                  {NULL, take_image}},
        .finally = {{NULL, destroy_machine}, {NULL, forget_machine}}, .free_state = free_build,
        .owns = {FIELD(failure)});

void image_builder_run(struct job *job, struct platform platform, const struct recipe *recipe,
                       const struct image_inputs *inputs, const char *folder)
{
    run_steps(job, (struct image_build){platform, recipe, inputs, folder});
}
