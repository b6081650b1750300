#include "timeline/rewind.h"

#include "base/record.h"
#include "branch/power.h"
#include "lifecycle/rollback.h"
#include "review/archive.h"
#include "review/count.h"
#include "timeline/entry.h"

struct rewinding {
    struct branch *branch;
    bool resumes;
    struct checkpoint target;
    bool was_running, replaced;
    struct agent_session session; /* as it is before the rewind */
    char *screen;
    struct error failure;
};

static void reach_host(struct job *job, struct rewinding *rewinding)
{
    power_reach(job, rewinding->branch->engine);
}

/* A disk on which it could not start again is found before anything has changed. */
static void admit(struct job *job, struct rewinding *rewinding)
{
    struct engine *engine = rewinding->branch->engine;
    struct machine_config machine = power_config(rewinding->branch, false);
    if (branch_is_running(rewinding->branch))
        engine->ops->admit(engine, &machine, job_error(job));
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

static void count(struct job *job, struct rewinding *rewinding)
{
    count_work(job, rewinding->branch);
}

/* The entry goes with the branch, and saved work outlives it. */
static void save_if_unfetched(struct job *job, struct rewinding *rewinding)
{
    const struct work_summary *work = count_summary(rewinding->branch);
    AUTO_FREE char *id = record_new_id();
    if (work->unfetched || work->uncommitted)
        archive_save(job, rewinding->branch, id, true, true);
}

SUBROUTINE(save_work_steps, struct rewinding, .steps = {{NULL, count}, {NULL, save_if_unfetched}});

static void save_work(struct job *job, struct rewinding *rewinding)
{
    save_work_steps(job_child(job, (struct child_job){.failure = &rewinding->failure}), rewinding);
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
    const struct pane *pane = agents_reopen(branch, &stored.session, false, &error);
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

SUBROUTINE(start_again_steps, struct rewinding, .steps = {{NULL, start_again}});

static void try_to_start(struct job *job, struct rewinding *rewinding)
{
    error_clear(&rewinding->failure);
    start_again_steps(job_child(job, (struct child_job){.failure = &rewinding->failure}),
                      rewinding);
}

static void report(struct job *job, struct rewinding *rewinding)
{
    if (rewinding->failure.message)
        error_set(job_error(job), "`coppice rewind` with --undo takes it back.",
                  "%s was rewound, but did not start: %s", rewinding->branch->name,
                  rewinding->failure.message);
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
                  {NULL, admit},
                  {NULL, stop},
                  {NULL, keep_present},
                  {NULL, save_work},
                  {NULL, replace_files},
                  {NULL, resume_agent},
                  {"Starting", try_to_start},
                  {NULL, report}},
        .undo = {{NULL, start_if_unchanged}}, .finally = {{NULL, settle}},
        .owns = {STRUCT(target, checkpoint), STRUCT(session, agent_session), FIELD(screen),
                 FIELD(failure)});

void rewind_branch(struct job *job, struct branch *branch, const struct turn_request *args)
{
    const struct checkpoint *target = timeline_find_kept(branch, args, job_error(job));
    if (target)
        rewind_steps(job, (struct rewinding){branch, !args->no_agent, checkpoint_copy(target)});
}
