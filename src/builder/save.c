#include "builder/save.h"

#include "base/file.h"
#include "base/saver.h"
#include "base/text.h"
#include "branch/power.h"
#include "builder/build_machine.h"
#include "builder/collect.h"
#include "template/image.h"
#include "template/library.h"
#include "template/tidy.h"

#include <unistd.h>

struct save_job {
    struct branch *branch, *machine;
    char *name, *folder;
    char *image; /* pinned */
    char *file;  /* once it is written */
};

static bool check(struct save_job *save, struct error *error)
{
    const struct branch *branch = save->branch;
    AUTO_FREE char *stop = mem_printf("Stop it first, with `coppice stop %s`.", branch->name);
    if (branch_is_running(branch))
        return error_set(error, stop, "%s is %s", branch->name, branch_status_name(branch));
    const char *wanted = tidy_name(&save->name);
    if (wanted)
        return error_set(error, NULL, "a template's name must be %s", wanted);
    AUTO_CATALOG struct catalog catalog = library_read(branch->core->paths, save->folder);
    AUTO_RECIPE struct recipe recipe = {0};
    AUTO_FREE char *file =
        mem_printf("%s/templates/%s.yaml", branch->core->paths->config, save->name);
    if (catalog_find(&catalog, DEFINITION_TEMPLATE, save->name) || file_exists(file))
        return error_set(error, "Choose another name.", "a template named %s already exists",
                         save->name);
    return recipe_find(&recipe, &catalog, branch->parent, NULL, error);
}

static void reach_host(struct job *job, struct save_job *save)
{
    power_reach(job, save->branch->engine);
}

static void copy_machine(struct job *job, struct save_job *save)
{
    struct core *core = save->branch->core;
    if (!check(save, job_error(job)))
        return;
    save->image = image_pin_new(core);
    save->machine = platform_new_machine(platform_of(save->branch), save->branch->name);
    save->machine->vm = save->branch->vm; /* sealing runs the branch's own programs */
    struct engine *engine = save->machine->engine;
    engine->ops->clone(engine, job, &(struct clone_request){save->machine->id, save->branch->id});
}

static void seal(struct job *job, struct save_job *save)
{
    build_machine_seal(job, save->machine, save->image);
}

static void publish(struct job *job, struct save_job *save)
{
    const struct branch *branch = save->branch;
    struct error *error = job_error(job);
    job_commit(job);
    AUTO_FREE char *folder = mem_printf("%s/templates", branch->core->paths->config);
    if (!check(save, error) || !file_make_dirs(folder, 0700, error))
        return;
    save->file = mem_printf("%s/%s.yaml", folder, save->name);
    AUTO_BUF struct buf definition = {0};
    buf_printf(&definition,
               "# A saved branch. A build adds what is written here to its files.\n"
               "name: \"%s\"\nparent: \"%s\"\ndescription: Saved from the branch %s\n",
               save->name, branch->parent, branch->name);
    AUTO_FREE char *workdir = branch->workdir ? text_safe(branch->workdir, TEXT_ONE_LINE) : NULL;
    if (branch->vm)
        buf_add_text(&definition, "type: vm\n");
    if (workdir)
        buf_printf(&definition, "workdir: >-\n  %s\n", workdir);
    if (!file_put(save->file, definition.data, definition.length, 0644, error))
        return;
    saver_flush(branch->core->saver, save->file);
    AUTO_CATALOG struct catalog catalog = library_read(branch->core->paths, save->folder);
    AUTO_RECIPE struct recipe recipe = {0};
    if (recipe_find(&recipe, &catalog, save->name, NULL, error))
        image_publish(job, platform_of(branch), &recipe, save->image, save->image, true);
}

static void remove_definition(struct job *job UNUSED, struct save_job *save)
{
    if (save->file)
        unlink(save->file);
}

static void clean_up(struct job *job, struct save_job *save)
{
    image_unpin(save->branch->core, save->image);
    if (save->machine)
        branch_remove(save->machine, job);
    collect_everywhere(save->branch->core);
}

ROUTINE(save_template_steps, struct save_job,
        .steps = {{NULL, reach_host}, {"Copying", copy_machine}, {NULL, seal}, {NULL, publish}},
        .undo = {{NULL, remove_definition}}, .finally = {{NULL, clean_up}},
        .owns = {FIELD(name), FIELD(folder), FIELD(file)});

void save_template(struct job *job, struct branch *branch, const char *name, const char *folder)
{
    save_template_steps(job,
                        (struct save_job){branch, .name = mem_strdup(name), mem_strdup(folder)});
}
