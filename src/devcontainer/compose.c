#include "devcontainer/compose.h"

#include "builder/build_machine.h"
#include "devcontainer/runner.h"

struct installation {
    struct branch *machine;
    const struct project *project;
    struct error *failure;
    struct plan plan;
};

static void free_installation(struct installation *own)
{
    plan_free(&own->plan);
}

static void run_plan(struct job *job, struct installation *own)
{
    runner_plan(own->project, &own->plan);
    build_machine_run(job, own->machine, &own->plan, own->failure);
}

ROUTINE(compose_install_steps, struct installation, .steps = {{NULL, run_plan}},
        .free_state = free_installation);

void compose_install(struct job *job, struct branch *machine, const struct recipe *recipe,
                     struct error *failure)
{
    const struct project *project = recipe->definition->attached.project;
    if (project)
        compose_install_steps(job, (struct installation){machine, project, failure});
}
