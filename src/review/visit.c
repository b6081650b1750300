#include "review/visit.h"

#include "branch/power.h"
#include "branch/site.h"

void visit_begin(struct job *job, struct visit *visit)
{
    struct branch *branch = visit->branch;
    if (branch_is_paused(branch)) {
        visit->stand_in = site_new_machine(site_of(branch), branch->name);
        visit->stand_in->vm = branch->vm;
        visit->stand_in->network = NETWORK_AIRGAP;
        visit->stand_in->parent = mem_strdup(branch->parent);
        visit->stand_in->image = mem_strdup(branch->image);
        visit_clone(job, branch, visit->stand_in->id);
    }
    power_borrow(job, visit->stand_in ? visit->stand_in : branch);
}

struct link *visit_link(const struct visit *visit)
{
    return (visit->stand_in ? visit->stand_in : visit->branch)->link;
}

static void destroy_stand_in(struct job *job, void *state)
{
    const struct branch *stand_in = *(struct branch **)state;
    stand_in->engine->ops->destroy(stand_in->engine, job, stand_in->id);
}

static void remove_stand_in(void *state)
{
    branch_remove(*(struct branch **)state, NULL);
}

void visit_end(struct job *job, struct visit *visit)
{
    static const struct step steps[] = {{NULL, destroy_stand_in}, {0}};
    static const struct routine routine = {sizeof(struct branch *), steps,
                                           .free_state = remove_stand_in};
    if (visit->stand_in)
        *(struct branch **)job_call(job, &routine) = visit->stand_in;
    else
        power_give_back(job, visit->branch);
    visit->stand_in = NULL;
}

struct cloning {
    struct branch *branch;
    char *id;
    bool paused_here;
};

static void hold_still(struct job *job, void *state)
{
    struct cloning *cloning = state;
    struct branch *branch = cloning->branch;
    cloning->paused_here = branch_is_running(branch) && !branch_is_paused(branch);
    if (!cloning->paused_here)
        return;
    /* With an activity, commands that arrive meanwhile wait instead of failing as "paused". */
    branch_set_activity(branch, ACTIVITY_STARTING);
    branch->engine->ops->pause(branch->engine, job, branch->id, true);
}

static void copy_files(struct job *job, void *state)
{
    const struct cloning *cloning = state;
    struct engine *engine = cloning->branch->engine;
    engine->ops->clone(engine, job, cloning->id, cloning->branch->id);
}

static void let_go(struct job *job, void *state)
{
    const struct cloning *cloning = state;
    struct engine *engine = cloning->branch->engine;
    if (cloning->paused_here)
        engine->ops->pause(engine, job, cloning->branch->id, false);
}

static void settle(struct job *job UNUSED, void *state)
{
    const struct cloning *cloning = state;
    if (cloning->paused_here)
        branch_set_activity(cloning->branch, ACTIVITY_NONE);
}

static void free_cloning(void *state)
{
    free(((struct cloning *)state)->id);
}

void visit_clone(struct job *job, struct branch *branch, const char *id)
{
    static const struct step steps[] = {{NULL, hold_still}, {"Copying its files", copy_files}, {0}};
    static const struct step finally[] = {{NULL, let_go}, {NULL, settle}, {0}};
    static const struct routine routine = {sizeof(struct cloning), steps, NULL, finally,
                                           free_cloning};
    *(struct cloning *)job_call(job, &routine) = (struct cloning){branch, mem_strdup(id)};
}
