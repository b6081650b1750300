#include "timeline/rewind.h"

#include "branch/power.h"
#include "lifecycle/rollback.h"
#include "timeline/entry.h"

struct rewinding {
    struct branch *branch;
    bool resumes;
    struct checkpoint target;
    bool was_running, replaced;
    struct agent_session session; /* as it is before the rewind */
    char *screen;
};

static void reach_host(struct job *job, struct rewinding *rewinding)
{
    power_reach(job, rewinding->branch->engine);
}

static void stop(struct job *job, struct rewinding *rewinding)
{
    struct branch *branch = rewinding->branch;
    const struct pane *pane = agents_of_branch(branch);
    const struct checkpoint *last = timeline_entry(branch, *checkpoint_followed(branch));
    PARSED(stored_turn, stored, last ? last->turn : NULL);
    rewinding->session = pane ? agents_session(pane) : agent_session_copy(&stored.session);
    rewinding->session.fresh = stored.session.fresh && !(pane && agent_of(pane)->track.mid_turn);
    rewinding->screen = mem_strdup(pane ? agents_screen(pane) : NULL);
    rewinding->was_running = branch_is_running(branch);
    power_stop(job, branch, false);
}

static void keep_present(struct job *job, struct rewinding *rewinding)
{
    if (rewinding->was_running) /* so that commands wait, and do not fail as "stopped" */
        branch_set_activity(rewinding->branch, STATUS_STARTING);
    entry_before_rewind(job, rewinding->branch, &rewinding->session, rewinding->screen);
}

static void replace_files(struct job *job, struct rewinding *rewinding)
{
    rollback_files(job, rewinding->branch, &rewinding->target);
}

/* A pane starts its program once the branch has booted. */
static void resume_agent(struct job *job, struct rewinding *rewinding)
{
    struct branch *branch = rewinding->branch;
    PARSED(stored_turn, stored, rewinding->target.turn);
    AUTO_ERROR struct error error = {0};
    rewinding->replaced = true;
    job_result(job, "label", json_string(rewinding->target.label));
    if (!rewinding->was_running || !rewinding->resumes || !stored.session.name)
        return;
    const struct pane *pane = agents_reopen(branch, &stored.session, &error);
    if (pane)
        job_result(job, "pane", pane_describe(pane));
    else
        job_note(job, "its agent was not resumed: %s", error.message);
}

static void start_again(struct job *job, struct rewinding *rewinding)
{
    if (rewinding->was_running)
        power_start(job, rewinding->branch);
}

static void start_if_unchanged(struct job *job, struct rewinding *rewinding)
{
    if (!rewinding->replaced && !rewinding->branch->core->stopping)
        start_again(job, rewinding);
}

static void settle(struct job *job UNUSED, struct rewinding *rewinding)
{
    branch_set_activity(rewinding->branch, STATUS_IDLE);
}

ROUTINE(rewind_steps, struct rewinding,
        .steps = {{NULL, reach_host},
                  {NULL, stop},
                  {NULL, keep_present},
                  {NULL, replace_files},
                  {NULL, resume_agent},
                  {NULL, start_again}},
        .undo = {{NULL, start_if_unchanged}}, .finally = {{NULL, settle}},
        .owns = {STRUCT(target, checkpoint), STRUCT(session, agent_session), FIELD(screen)});

void rewind_branch(struct job *job, struct branch *branch, const struct turn_request *args)
{
    const struct checkpoint *target = timeline_find_kept(branch, args, job_error(job));
    if (target)
        rewind_steps(job, (struct rewinding){branch, !args->no_agent, checkpoint_copy(target)});
}
