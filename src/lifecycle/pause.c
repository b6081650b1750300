#include "lifecycle/pause.h"

#include "branch/power.h"

struct pausing {
    struct branch *branch;
    bool paused;
    char *reason;
};

static void reach_host(struct job *job, struct pausing *pausing)
{
    power_reach(job, pausing->branch->engine);
}

static void change(struct job *job, struct pausing *pausing)
{
    struct branch *branch = pausing->branch;
    if (!branch_is_running(branch)) {
        branch_await(branch, job, BRANCH_USABLE); /* which says why not */
        return;
    }
    mem_replace(&branch->pause_reason, pausing->reason);
    branch->engine->ops->pause(branch->engine, job, branch->id, pausing->paused);
}

static void announce(struct job *job UNUSED, struct pausing *pausing)
{
    branch_set_activity(pausing->branch, STATUS_IDLE);
}

ROUTINE(set_paused_steps, struct pausing,
        .steps = {{NULL, reach_host}, {NULL, change}, {NULL, announce}}, .owns = {FIELD(reason)});

void pause_branch(struct job *job, struct branch *branch, const char *reason)
{
    set_paused_steps(job, (struct pausing){branch, true, mem_strdup(reason)});
}

void pause_end(struct job *job, struct branch *branch)
{
    set_paused_steps(job, (struct pausing){branch, false});
}
