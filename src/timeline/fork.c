#include "timeline/fork.h"

#include "lifecycle/copy.h"

enum { LONGEST_STEM = 40 }; /* which leaves room in a name for the rest */

struct forking {
    struct core *core;
    char *id;
    int copying; /* a job */
    struct agent_session session;
};

static void await_copy(struct job *job, struct forking *forking)
{
    struct job *copying = jobs_find(forking->core->jobs, forking->copying);
    if (copying && job_info(copying)->status < JOB_DONE)
        job_await_with_notes(job, copying);
    else if (copying && job_info(copying)->error.message)
        error_copy(job_error(job), &job_info(copying)->error);
}

static void resume_agent(struct job *job, struct forking *forking)
{
    struct branch *branch = branch_find_again(job, forking->core, forking->id);
    AUTO_ERROR struct error error = {0};
    if (!branch)
        return;
    job_result(job, "branch", branch_describe(branch));
    if (!forking->session.name)
        return;
    timeline_of(branch)->resumed = !forking->session.fresh;
    struct pane *pane = agents_reopen(branch, &forking->session, true, &error);
    if (pane)
        pane_await(pane, job, false);
    else
        job_note(job, "its agent was not resumed: %s", error.message);
}

static void cancel_copy(struct job *job, struct forking *forking)
{
    struct job *copying = jobs_find(forking->core->jobs, forking->copying);
    if (copying && job_info(copying)->status < JOB_DONE) {
        job_cancel(copying, "the fork was cancelled");
        job_await(job, copying);
    }
}

ROUTINE(fork_steps, struct forking,
        .steps = {{NULL, await_copy}, {"Resuming the agent", resume_agent}},
        .undo = {{NULL, cancel_copy}}, .owns = {FIELD(id), STRUCT(session, agent_session)});

static char *make_up_name(const struct branch *source, const char *label)
{
    char *name = mem_printf("%.*s-%s", LONGEST_STEM, source->name, label);
    for (int number = 2; branch_by_name(source->core, name, NULL); number++) {
        free(name);
        name = mem_printf("%.*s-%s-%d", LONGEST_STEM, source->name, label, number);
    }
    return name;
}

struct job *fork_branch(struct branch *source, const struct turn_request *args, struct error *error)
{
    struct core *core = source->core;
    const struct checkpoint *entry = timeline_find_kept(source, args, error);
    if (!entry)
        return NULL;
    PARSED(stored_turn, stored, args->no_agent ? NULL : entry->turn);
    AUTO_FREE char *name = args->name ? mem_strdup(args->name) : make_up_name(source, entry->label);
    struct job *copying = copy_branch(source, entry, &(struct create_request){name}, error);
    if (!copying)
        return NULL;
    struct job *job = job_new(core->jobs, NULL, name, NULL);
    fork_steps(job, (struct forking){core, mem_strdup(branch_by_name(core, name, NULL)->id),
                                     job_info(copying)->id, agent_session_copy(&stored.session)});
    return job;
}
