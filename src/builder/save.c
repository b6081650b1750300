#include "builder/save.h"

#include "base/file.h"
#include "base/text.h"
#include "branch/power.h"
#include "builder/build_machine.h"
#include "builder/collect.h"
#include "template/image.h"
#include "template/library.h"
#include "template/tidy.h"

#include <unistd.h>

struct saving {
    struct branch *branch, *machine;
    char *name, *folder;
    char *image; /* pinned */
    char *file;  /* once we have written it */
};

static void free_saving(struct saving *saving)
{
    free(saving->name);
    free(saving->folder);
    free(saving->file);
}

static bool check(struct saving *saving, struct error *error)
{
    const struct branch *branch = saving->branch;
    AUTO_FREE char *stop = mem_printf("Stop it first, with `coppice stop %s`.", branch->name);
    if (branch_is_running(branch))
        return error_set(error, stop, "%s is %s", branch->name, branch_status_name(branch));
    const char *wanted = tidy_name(&saving->name);
    if (wanted)
        return error_set(error, NULL, "a template's name must be %s", wanted);
    AUTO_CATALOG struct catalog catalog = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    library_read(branch->core->paths, saving->folder, &catalog);
    AUTO_FREE char *file =
        mem_printf("%s/templates/%s.yaml", branch->core->paths->config, saving->name);
    if (catalog_find(&catalog, DEFINITION_TEMPLATE, saving->name) || file_exists(file))
        return error_set(error, "Choose another name.", "a template named %s already exists",
                         saving->name);
    return recipe_find(&recipe, &catalog, branch->parent, NULL, error);
}

static void reach_host(struct job *job, struct saving *saving)
{
    power_reach(job, saving->branch->engine);
}

static void copy_machine(struct job *job, struct saving *saving)
{
    struct core *core = saving->branch->core;
    if (!check(saving, job_error(job)))
        return;
    saving->image = image_pin_new(core);
    saving->machine = platform_new_machine(platform_of(saving->branch), saving->branch->name);
    saving->machine->vm = saving->branch->vm; /* sealing runs the branch's own programs */
    struct engine *engine = saving->machine->engine;
    engine->ops->clone(engine, job, saving->machine->id, saving->branch->id);
}

static void seal(struct job *job, struct saving *saving)
{
    build_machine_seal(job, saving->machine, saving->image);
}

static void publish(struct job *job, struct saving *saving)
{
    const struct branch *branch = saving->branch;
    struct error *error = job_error(job);
    job_commit(job);
    AUTO_FREE char *folder = mem_printf("%s/templates", branch->core->paths->config);
    if (!check(saving, error) || !file_make_dirs(folder, 0700, error))
        return;
    saving->file = mem_printf("%s/%s.yaml", folder, saving->name);
    AUTO_BUF struct buf definition = {0};
    buf_printf(&definition,
               "# A saved branch. A build adds what is written here to its files.\n"
               "name: \"%s\"\nparent: \"%s\"\ndescription: Saved from the branch %s\n",
               saving->name, branch->parent, branch->name);
    AUTO_FREE char *workdir = branch->workdir ? text_safe(branch->workdir, TEXT_ONE_LINE) : NULL;
    if (branch->vm)
        buf_add_text(&definition, "type: vm\n");
    if (workdir)
        buf_printf(&definition, "workdir: >-\n  %s\n", workdir);
    if (!file_replace(saving->file, definition.data, definition.length, 0644, error))
        return;
    AUTO_CATALOG struct catalog catalog = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    library_read(branch->core->paths, saving->folder, &catalog);
    if (recipe_find(&recipe, &catalog, saving->name, NULL, error))
        image_publish(platform_of(branch), &recipe, saving->image, saving->image, true, error);
}

static void remove_definition(struct job *job UNUSED, struct saving *saving)
{
    if (saving->file)
        unlink(saving->file);
}

static void clear_up(struct job *job, struct saving *saving)
{
    image_unpin(saving->branch->core, saving->image);
    if (saving->machine)
        branch_remove(saving->machine, job);
    collect_everywhere(saving->branch->core);
}

ROUTINE(save_template_steps, struct saving,
        .steps = {{NULL, reach_host}, {"Copying", copy_machine}, {NULL, seal}, {NULL, publish}},
        .undo = {{NULL, remove_definition}}, .finally = {{NULL, clear_up}},
        .free_state = free_saving);

void save_template(struct job *job, struct branch *branch, const char *name, const char *folder)
{
    save_template_steps(job, (struct saving){branch, .name = mem_strdup(name), mem_strdup(folder)});
}
