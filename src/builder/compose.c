/* What a build adds for a dev container's commands, and for Compose's services. */
#include "builder/compose.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "builder/build_machine.h"
#include "oci/fetch.h"
#include "template/project.h"
#include "template/project_programs.h"

#include <unistd.h>

struct installation {
    struct branch *machine;
    const struct project *project;
    struct error *failure;
    struct plan plan;
    size_t next; /* of the images */
    char *archive;
};

static void free_installation(struct installation *own)
{
    if (own->archive)
        unlink(own->archive);
    free(own->archive);
    plan_free(&own->plan);
}

static struct plan_step *add_step(struct plan *plan, const char *label, const char *const *argv)
{
    struct plan_step *step = &ARRAY_PUSH(plan->steps.items, plan->steps.count);
    *step = (struct plan_step){.label = mem_strdup(label), .argv = strv_copy(argv)};
    return step;
}

static void add_programs(struct job *job, struct installation *own)
{
    const struct project *project = own->project;
    if (project->tree) {
        struct plan_step *step = add_step(&own->plan, "Preparing the workspace",
                                          LIST("sh", "-c", asset_text("src/builder/workspace.sh"),
                                               "workspace.sh", project->link, project->link_target,
                                               project->workspace, text_or(project->user, "")));
        strv_extend(&step->argv, strv_list(&project->volumes));
        step->input = mem_strdup(asset_text("src/builder/runner.sh"));
    }
    const char *services = asset_text("src/builder/services.py");
    if (project->services)
        add_step(&own->plan, "Preparing the services",
                 LIST("/usr/bin/python3", "-Ic", services, "install", services))
            ->input = mem_strdup(project->services);
    build_machine_run(job, own->machine, &own->plan, own->failure);
}

static void fetch_image(struct job *job, struct installation *own)
{
    oci_fetch(job, own->project->images.items[own->next++], own->archive);
}

static void load_image(struct job *job, struct installation *own)
{
    AUTO_FREE char *label = mem_printf("Loading %s", own->project->images.items[own->next - 1]);
    plan_free(&own->plan);
    add_step(&own->plan, label, LIST(SERVICES_PATH, "load"))->host_argv =
        STRV_OF("cat", "--", own->archive);
    build_machine_run(job, own->machine, &own->plan, own->failure);
}

SUBROUTINE(add_image, struct installation, .steps = {{NULL, fetch_image}, {NULL, load_image}});

/* One at a time, so that the host holds only one archive. */
static void add_images(struct job *job, struct installation *own)
{
    if (own->failure->message || own->next == own->project->images.count)
        return;
    AUTO_FREE char *folder = mem_printf("%s/downloads", own->machine->core->paths->cache);
    if (!file_make_dirs(folder, 0700, job_error(job)))
        return;
    if (!own->archive)
        own->archive = mem_printf("%s/service-%s.tar", folder, own->machine->id);
    add_image(job, own);
    job_repeat(job);
}

ROUTINE(compose_install_steps, struct installation,
        .steps = {{NULL, add_programs}, {NULL, add_images}}, .free_state = free_installation);

void compose_install(struct job *job, struct branch *machine, const struct recipe *recipe,
                     struct error *failure)
{
    const struct project *project = recipe->definition->attached.project;
    if (project)
        compose_install_steps(job, (struct installation){machine, project, failure});
}
