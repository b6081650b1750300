#include "lifecycle/trial_branch.h"

#include "base/config.h"
#include "base/finding.h"
#include "branch/power.h"
#include "link/run.h"
#include "template/image.h"
#include "template/library.h"

#define LABEL "a branch"

/* It has a job of its own, whose failure is the finding. */
struct trial_branch {
    struct branch *machine;
    json_t *findings;
    struct job_wait *wait; /* of the caller's job */
};

static void create(struct job *job, struct trial_branch *trial)
{
    const struct branch *machine = trial->machine;
    struct machine_config config = power_config(machine, false);
    if (machine->engine->ops->admit(machine->engine, &config, job_error(job)))
        machine->engine->ops->create(machine->engine, job, machine->id, machine->image);
}

static void boot(struct job *job, struct trial_branch *trial)
{
    power_start(job, trial->machine);
}

static void run_command(struct job *job, struct trial_branch *trial)
{
    link_run(job, trial->machine->link,
             &(struct command){LIST("sh", "-c", "test -t 0 && : >trial"), .user = GUEST_USER,
                               .login = true, .cols = 80, .rows = 24},
             (struct run_input){0}, (struct job_capture){"a command fails in a new branch"});
}

static void report_and_destroy(struct job *job, struct trial_branch *trial)
{
    const struct branch *machine = trial->machine;
    AUTO_FREE char *good = mem_printf("boots from %s, and runs commands", machine->parent);
    finding_add(trial->findings, LABEL, good, FINDING_FAIL, &job_info(job)->error);
    machine->engine->ops->destroy(machine->engine, job, machine->id);
}

/* Also reached by a job that was cancelled before it began. */
static void free_trial(struct trial_branch *trial)
{
    branch_remove(trial->machine, NULL);
    job_wait_done(trial->wait, NULL);
}

/* From the first template, which boots soonest, or else from any. NULL if none is built. */
static struct branch *new_machine(struct platform platform)
{
    AUTO_CATALOG struct catalog catalog = library_read(platform.core->paths, NULL);
    AUTO_STRV struct strv names = {0};
    catalog_names(&catalog, DEFINITION_TEMPLATE, &names);
    for (size_t i = 0; i <= names.count; i++) {
        const char *name = i ? names.items[i - 1] : FIRST_TEMPLATE;
        AUTO_RECIPE struct recipe recipe = {0};
        AUTO_IMAGE_RECORD struct image_record record = {0};
        if (!recipe_find(&recipe, &catalog, name, NULL, NULL) ||
            !image_find(platform, &recipe, recipe.definition, &record))
            continue;
        struct branch *machine = platform_new_machine(platform, "trial");
        machine->network = NETWORK_AIRGAP;
        machine->parent = mem_strdup(name);
        machine->image = mem_strdup(record.image);
        return machine;
    }
    return NULL;
}

ROUTINE(trial_branch_run_steps, struct trial_branch,
        .steps = {{NULL, create}, {NULL, boot}, {NULL, run_command}},
        .finally = {{NULL, report_and_destroy}}, .free_state = free_trial);

void trial_branch_run(struct job *job, struct core *core, json_t *findings)
{
    struct branch *machine = new_machine(platform_on(core, core->local, false));
    if (machine) {
        trial_branch_run_steps(branch_job(machine, NULL),
                               (struct trial_branch){machine, findings, job_wait(job, NULL, NULL)});
        return;
    }
    AUTO_ERROR struct error problem = {0};
    error_set(&problem, "Run: coppice init", "not tried, since no template is built here yet");
    finding_add(findings, LABEL, NULL, FINDING_NOTE, &problem);
}
