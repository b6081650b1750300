#include "server/pause.h"

#include "branch/power.h"

struct pausing {
    struct branch *branch;
    bool paused;
    char *reason;
};

static void reach_host(struct job *job, void *state)
{
    power_reach(job, ((struct pausing *)state)->branch->engine);
}

static void change(struct job *job, void *state)
{
    const struct pausing *pausing = state;
    struct branch *branch = pausing->branch;
    if (!branch_is_running(branch)) {
        branch_await(branch, job, BRANCH_USABLE); /* which says why not */
        return;
    }
    if (pausing->reason)
        json_object_set_new(branch->details, "paused_because", json_string(pausing->reason));
    else
        json_object_del(branch->details, "paused_because");
    branch->engine->ops->pause(branch->engine, job, branch->id, pausing->paused);
}

static void announce(struct job *job UNUSED, void *state)
{
    branch_set_activity(((struct pausing *)state)->branch, ACTIVITY_NONE);
}

static void free_pausing(void *state)
{
    free(((struct pausing *)state)->reason);
}

static void set_paused(struct job *job, struct pausing pausing)
{
    static const struct step steps[] = {{NULL, reach_host}, {NULL, change}, {NULL, announce}, {0}};
    static const struct routine routine = {sizeof pausing, steps, .free_state = free_pausing};
    *(struct pausing *)job_call(job, &routine) = pausing;
}

void pause_branch(struct job *job, struct branch *branch, const char *reason)
{
    set_paused(job, (struct pausing){branch, true, mem_strdup(reason)});
}

void pause_end(struct job *job, struct branch *branch)
{
    set_paused(job, (struct pausing){branch, false});
}
