#include "agent/revive.h"

#include "agent/tell.h"
#include "agent/topic.h"
#include "agent/watch.h"
#include "base/job_sleep.h"
#include "base/text.h"

/* A login runs programs of its own for a moment, and an agent draws its prompt before it listens.
 */
enum { LOOK_MS = 100, LOGIN_MS = 5000, SETTLE_MS = 1500, NO_RULE_MS = 8000, LIMIT_MS = 90000 };

enum loss { LOST_NOTHING, LOST_AGENT, LOST_COMMAND, LOST_TYPED };

struct revival {
    struct core *core;
    int pane;
    bool continues;
    struct branch_outcome *outcome;
    enum loss loss;
    char *name;       /* of what was lost */
    bool was_working; /* its agent, that is */
    uint64_t began;   /* the current wait */
    uint64_t steady;  /* since when the agent has shown `sign` */
    enum agent_state sign;
    bool by_rule;
    struct error failure;
};

void revive_forget(struct pane *pane, bool all)
{
    const struct pane_agent *own = agent_of(pane);
    pane->dropped = all || (!own->track.running && (pane->interrupted || own->resumable));
    mem_replace(&pane->lost_line, NULL);
    if (all)
        mem_replace(&pane->line, NULL);
}

/* The command that started an agent is never run again: that would repeat its first prompt. */
static enum loss loss_of(const struct pane *pane, bool stopped)
{
    const struct pane_agent *own = agent_of(pane);
    if (pane->exited || pane->fresh || pane->restarts)
        return LOST_NOTHING;
    if (!pane->dropped && own->resumable)
        return LOST_AGENT;
    if (!pane->dropped && pane->argv.count && !own->line && (stopped || pane->interrupted))
        return LOST_COMMAND;
    return pane->lost_line || (stopped && pane->line) ? LOST_TYPED : LOST_NOTHING;
}

static char *name_of(const struct pane *pane, enum loss loss)
{
    enum { LIMIT = 60 };
    AUTO_FREE char *argv = strv_join(&pane->argv, " ");
    const char *name = loss == LOST_AGENT     ? agent_of(pane)->resumable
                       : loss == LOST_COMMAND ? argv
                                              : text_or(pane->lost_line, text_or(pane->line, ""));
    size_t length = text_clip(name, LIMIT);
    AUTO_FREE char *cut = mem_printf("%.*s%s", (int)length, name, name[length] ? "..." : "");
    return text_safe(cut, TEXT_ONE_LINE);
}

static void report(const struct revival *revival)
{
    struct branch_outcome *outcome = revival->outcome;
    const char *turn = !revival->was_working ? ""
                       : revival->continues  ? " (continues its turn)"
                                             : " (its turn was cut off)";
    outcome->mid_turn |= revival->loss == LOST_AGENT && revival->was_working;
    if (revival->loss == LOST_AGENT)
        strv_printf(&outcome->agents, "%s%s", revival->name, turn);
    else if (revival->loss)
        strv_add(revival->loss == LOST_COMMAND ? &outcome->commands : &outcome->typed,
                 revival->name);
}

static void take_stock(struct revival *revival, const struct pane *pane, bool stopped)
{
    revival->loss = loss_of(pane, stopped);
    revival->was_working = agent_of(pane)->was_working;
    free(revival->name);
    revival->name = name_of(pane, revival->loss);
    if (pane->dropped && agent_of(pane)->resumable)
        strv_printf(&revival->outcome->resumable, "%s in pane %d", agent_of(pane)->resumable,
                    pane->id);
}

void revive_preview(const struct pane *pane, bool continues, struct branch_outcome *outcome)
{
    struct revival revival = {.continues = continues, .outcome = outcome};
    take_stock(&revival, pane, branch_is_stopped(pane_branch(pane)));
    report(&revival);
    free(revival.name);
}

/* NULL if it has been closed, which ends the routine, or if its branch has stopped again. */
static struct pane *pane_of(struct job *job, const struct revival *revival)
{
    struct pane *pane = panes_find(panes_of(revival->core), revival->pane, NULL);
    const struct branch *branch = pane ? pane_branch(pane) : NULL;
    if (!branch)
        job_return(job);
    else if (branch_status(branch) != STATUS_RUNNING)
        error_set(job_error(job), NULL, "%s is %s", branch->name, branch_status_name(branch));
    return branch && !job_error(job)->message ? pane : NULL;
}

/* Has the step run again soon, unless it has waited that long. */
static bool look_again(struct job *job, const struct revival *revival, uint64_t limit_ms)
{
    if (uv_now(job_loop(job)) - revival->began >= limit_ms)
        return false;
    job_sleep(job, LOOK_MS);
    job_repeat(job);
    return true;
}

/* Only once a pane has joined its session is it known whether its program has survived. */
static void await_session(struct job *job, struct revival *revival)
{
    const struct pane *pane = pane_of(job, revival);
    if (!pane || pane->exited || pane->fault || (pane->attached && pane->programs))
        revival->began = uv_now(job_loop(job));
    else if (!look_again(job, revival, LIMIT_MS))
        error_set(job_error(job), NULL, "it did not start");
}

static void restart(struct job *job, struct revival *revival)
{
    struct pane *pane = pane_of(job, revival);
    if (!pane)
        return;
    take_stock(revival, pane, false);
    if (revival->loss == LOST_NOTHING || revival->loss == LOST_TYPED) {
        mem_replace(&pane->lost_line, NULL);
    } else if (!pane_has_only_a_shell(pane)) {
        if (!look_again(job, revival, LOGIN_MS))
            error_set(job_error(job), NULL, "%s runs there now, so %s was not started",
                      text_or(pane->command, "another program"), revival->name);
        return;
    } else if (revival->loss == LOST_COMMAND) {
        pane_restart(pane, NULL);
        pane_await(pane, job, false);
    } else if (agents_resume(pane, job_error(job))) {
        revival->began = uv_now(job_loop(job));
    }
}

static void await_agent(struct job *job, struct revival *revival)
{
    const struct pane *pane = revival->loss == LOST_AGENT ? pane_of(job, revival) : NULL;
    if (!pane)
        return;
    struct agent_evidence evidence;
    struct agent_sign sign = {0};
    uint64_t now = uv_now(job_loop(job));
    bool runs = agents_look(pane, &evidence, &sign);
    if (!runs || sign.state != revival->sign || (sign.rule != NULL) != revival->by_rule)
        revival->steady = now;
    revival->sign = sign.state;
    revival->by_rule = sign.rule;
    if (runs && now - revival->steady >= (sign.rule ? SETTLE_MS : NO_RULE_MS))
        return;
    if (pane->exited || (!runs && pane->programs && pane_has_only_a_shell(pane)))
        error_set(job_error(job), NULL, "%s ended as soon as it was resumed; its pane says why",
                  revival->name);
    else if (!look_again(job, revival, LIMIT_MS))
        error_set(job_error(job), NULL, "%s did not come to its prompt", revival->name);
}

static void tell_to_go_on(struct job *job, struct revival *revival)
{
    bool is_due = revival->loss == LOST_AGENT && revival->was_working && revival->continues;
    const struct pane *pane = is_due ? pane_of(job, revival) : NULL;
    if (pane && revival->sign == AGENT_WORKING) { /* it has taken up its turn by itself */
        revival->was_working = false;
    } else if (pane) {
        struct job *telling =
            tell_job(pane, &(struct tell_request){pane->id, TOPIC_CONTINUE, true}, job_error(job));
        if (telling)
            job_await(job, telling);
    }
}

SUBROUTINE(attempt_steps, struct revival,
           .steps = {
               {NULL, await_session}, {NULL, restart}, {NULL, await_agent}, {NULL, tell_to_go_on}});

static void attempt(struct job *job, struct revival *revival)
{
    attempt_steps(job_child(job, (struct child_job){.failure = &revival->failure}), revival);
}

static void conclude(struct job *job UNUSED, struct revival *revival)
{
    if (revival->failure.message)
        strv_printf(&revival->outcome->problems, "pane %d: %s", revival->pane,
                    revival->failure.message);
    else
        report(revival);
}

static void free_revival(struct revival *revival)
{
    free(revival->name);
    error_clear(&revival->failure);
}

ROUTINE(revival_steps, struct revival, .steps = {{NULL, attempt}, {NULL, conclude}},
        .free_state = free_revival);

void revive_pane(struct job *job, struct pane *pane, bool continues, struct branch_outcome *outcome)
{
    revival_steps(job_child(job, (struct child_job){0}),
                  (struct revival){pane->panes->core, pane->id, continues, outcome,
                                   .began = uv_now(job_loop(job))});
}
