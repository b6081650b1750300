#include "branch/maintenance.h"

#include "branch/platform.h"
#include "branch/power.h"

struct branch *maintenance_stand_in(struct job *job, const struct branch *branch,
                                    const char *source)
{
    struct branch *stand_in = platform_new_machine(platform_of(branch), branch->name);
    stand_in->vm = branch->vm;
    stand_in->network = NETWORK_AIRGAP;
    stand_in->parent = mem_strdup(branch->parent);
    stand_in->image = mem_strdup(branch->image);
    branch->engine->ops->clone(branch->engine, job,
                               &(struct clone_request){stand_in->id, source, .glance = true});
    return stand_in;
}

void maintenance_begin(struct job *job, struct maintenance *maintenance)
{
    struct branch *branch = maintenance->branch;
    if (branch_is_paused(branch))
        maintenance->stand_in = maintenance_stand_in(job, branch, branch->id);
    power_borrow(job, maintenance->stand_in ? maintenance->stand_in : branch);
}

struct link *maintenance_link(const struct maintenance *maintenance)
{
    return (maintenance->stand_in ? maintenance->stand_in : maintenance->branch)->link;
}

static void destroy_stand_in(struct job *job, struct branch *stand_in)
{
    stand_in->engine->ops->destroy(stand_in->engine, job, stand_in->id);
}

static void remove_stand_in(struct branch *branch)
{
    branch_remove(branch, NULL);
}

SUBROUTINE(drop_steps, struct branch, .steps = {{NULL, destroy_stand_in}},
           .free_state = remove_stand_in);

void maintenance_drop(struct job *job, struct branch *stand_in)
{
    if (stand_in)
        drop_steps(job, stand_in);
}

void maintenance_end(struct job *job, struct maintenance *maintenance)
{
    maintenance_drop(job, maintenance->stand_in);
    if (!maintenance->stand_in)
        power_release(job, maintenance->branch);
    maintenance->stand_in = NULL;
}
