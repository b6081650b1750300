#include "server/pause.h"

static void announce(struct job *job UNUSED, void *state)
{
    branch_set_activity(*(struct branch **)state, ACTIVITY_NONE);
}

static void set_paused(struct job *job, struct branch *branch, bool paused, const char *reason)
{
    static const struct step steps[] = {{NULL, announce}, {0}};
    static const struct routine routine = {sizeof(struct branch *), steps};
    if (!branch_is_running(branch)) {
        branch_await(branch, job, BRANCH_USABLE); /* which says why not */
        return;
    }
    if (reason)
        json_object_set_new(branch->details, "paused_because", json_string(reason));
    else
        json_object_del(branch->details, "paused_because");
    branch->engine->ops->pause(branch->engine, job, branch->id, paused);
    *(struct branch **)job_call(job, &routine) = branch;
}

void pause_branch(struct job *job, struct branch *branch, const char *reason)
{
    set_paused(job, branch, true, reason);
}

void pause_end(struct job *job, struct branch *branch)
{
    set_paused(job, branch, false, NULL);
}
