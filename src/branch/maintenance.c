#include "branch/maintenance.h"

#include "branch/platform.h"
#include "branch/power.h"

void maintenance_begin(struct job *job, struct maintenance *maintenance)
{
    struct branch *branch = maintenance->branch;
    if (branch_is_paused(branch)) {
        maintenance->stand_in = platform_new_machine(platform_of(branch), branch->name);
        maintenance->stand_in->vm = branch->vm;
        maintenance->stand_in->network = NETWORK_AIRGAP;
        maintenance->stand_in->parent = mem_strdup(branch->parent);
        maintenance->stand_in->image = mem_strdup(branch->image);
        maintenance_clone(job, branch, maintenance->stand_in->id);
    }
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

SUBROUTINE(maintenance_end_steps, struct branch, .steps = {{NULL, destroy_stand_in}},
           .free_state = remove_stand_in);

void maintenance_end(struct job *job, struct maintenance *maintenance)
{
    if (maintenance->stand_in)
        maintenance_end_steps(job, maintenance->stand_in);
    else
        power_release(job, maintenance->branch);
    maintenance->stand_in = NULL;
}

struct cloning {
    struct branch *branch;
    char *id;
    bool paused_here;
};

static void pause_source(struct job *job, struct cloning *cloning)
{
    struct branch *branch = cloning->branch;
    cloning->paused_here = branch_is_running(branch) && !branch_is_paused(branch);
    if (!cloning->paused_here)
        return;
    /* With an activity, commands that arrive meanwhile wait instead of failing as "paused". */
    branch_set_activity(branch, STATUS_STARTING);
    branch->engine->ops->pause(branch->engine, job, branch->id, true);
}

static void copy_files(struct job *job, struct cloning *cloning)
{
    struct engine *engine = cloning->branch->engine;
    engine->ops->clone(engine, job, cloning->id, cloning->branch->id);
}

static void resume_source(struct job *job, struct cloning *cloning)
{
    struct engine *engine = cloning->branch->engine;
    if (cloning->paused_here)
        engine->ops->pause(engine, job, cloning->branch->id, false);
}

static void settle(struct job *job UNUSED, struct cloning *cloning)
{
    if (cloning->paused_here)
        branch_set_activity(cloning->branch, STATUS_IDLE);
}

ROUTINE(maintenance_clone_steps, struct cloning,
        .steps = {{NULL, pause_source}, {"Copying its files", copy_files}},
        .finally = {{NULL, resume_source}, {NULL, settle}}, .owns = {FIELD(id)});

void maintenance_clone(struct job *job, struct branch *branch, const char *id)
{
    maintenance_clone_steps(job, (struct cloning){branch, mem_strdup(id)});
}
