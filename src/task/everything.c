#include "task/everything.h"

#include "agent/revive.h"
#include "base/log.h"
#include "base/text.h"
#include "branch/power.h"
#include "branch/record.h"
#include "lifecycle/pause.h"
#include "task/attempt.h"

#define QUEUE "everything" /* of the jobs that bring back */

enum { FORMAT = 1, BOOTS_AT_ONCE = 4 }; /* on each host */

enum wanted { WANTED_STOPPED, WANTED_RUNNING, WANTED_PAUSED };
static const char *const wanted_names[] = {"stopped", "running", "paused"};

struct intent {
    int version;
    enum wanted state;
    char *pause_reason;
    bool revives; /* it was brought back paused, so its panes wait until it is resumed */
    bool no_continue;
    bool held; /* we are changing its status, which so says nothing of what the user wants */
};
CODEC(intent, FIELD(version), ENUM(state, wanted_names), IF_SET(pause_reason), IF_SET(revives),
      IF_SET(no_continue));

static const struct setting intent_setting = {"wanted", intent_codec, SETTING_OWN, FORMAT};

static struct intent *intent_of(const struct branch *branch)
{
    return setting_get(branch, &intent_setting);
}

static void save(struct branch *branch)
{
    AUTO_ERROR struct error error = {0};
    intent_of(branch)->version = FORMAT;
    if (!branch_save_if_recorded(branch, &error))
        log_line("%s", error.message);
}

static struct pane *pane_at(const struct branch *branch, size_t index)
{
    const struct panes *panes = panes_of(branch->core);
    EACH (pane, panes->items, panes->count)
        if (text_equal((*pane)->branch_id, branch->id) && index-- == 0)
            return *pane;
    return NULL;
}

static void forget_losses(const struct branch *branch, bool all)
{
    for (size_t i = 0; pane_at(branch, i); i++)
        revive_forget(pane_at(branch, i), all);
    if (pane_at(branch, 0))
        panes_save(panes_of(branch->core));
}

/* One branch's part of the work. */
struct part {
    struct core *core;
    char *id;
    struct everything_request args;
    size_t lane;
    bool changed; /* it was stopped, or started */
    struct branch_outcome outcome;
    struct error failure;
};

static struct branch *branch_of(struct job *job, const struct part *part)
{
    return branch_find_again(job, part->core, part->id);
}

static void reach_host(struct job *job, struct part *part)
{
    const struct branch *branch = branch_of(job, part);
    if (branch)
        power_reach(job, branch->engine);
}

static void let_go(struct job *job UNUSED, struct part *part)
{
    const struct branch *branch = branch_by_id(part->core, part->id);
    if (branch)
        intent_of(branch)->held = false;
}

static void shut_down(struct job *job, struct part *part)
{
    struct branch *branch = branch_of(job, part);
    if (!branch || branch_is_stopped(branch))
        return;
    part->changed = true;
    if (!intent_of(branch)->revives)
        forget_losses(branch, false);
    intent_of(branch)->held = true;
    branch_set_activity(branch, STATUS_STOPPING);
    if (task_test_state(branch) == TEST_RUNNING) /* so that it runs again, and has not failed */
        task_test_reset(branch);
    power_stop(job, branch, part->args.force);
}

SUBROUTINE(stop_steps, struct part, .steps = {{NULL, reach_host}, {NULL, shut_down}},
           .finally = {{NULL, let_go}});

static void boot(struct job *job, struct part *part)
{
    struct branch *branch = branch_of(job, part);
    if (!branch || !intent_of(branch)->state || branch_status(branch) == STATUS_RUNNING ||
        branch_status(branch) == STATUS_PAUSED) {
        job_return(job);
        return;
    }
    part->changed = true;
    intent_of(branch)->held = true;
    power_start(job, branch);
}

static void pause_again(struct job *job, struct part *part)
{
    struct branch *branch = branch_of(job, part);
    struct intent *intent = branch ? intent_of(branch) : NULL;
    if (!intent || intent->state != WANTED_PAUSED)
        return;
    part->outcome.paused = intent->revives = true;
    intent->no_continue = part->args.no_continue;
    save(branch);
    pause_branch(job, branch, intent->pause_reason);
}

SUBROUTINE(boot_steps, struct part,
           .steps = {{NULL, reach_host}, {NULL, boot}, {NULL, pause_again}},
           .finally = {{NULL, let_go}});

static void boot_in_turn(struct job *job, struct part *part)
{
    boot_steps(job_child(job, (struct child_job){part->id}), part);
}

SUBROUTINE(lane_steps, struct part, .steps = {{NULL, boot_in_turn}});

static void join_lane(struct job *job, struct part *part)
{
    const struct branch *branch = branch_of(job, part);
    if (!branch)
        return;
    AUTO_FREE char *lane = mem_printf(QUEUE " %s %zu", branch->engine->host, part->lane);
    lane_steps(job_child(job, (struct child_job){lane}), part);
}

static void revive_panes(struct job *job, struct part *part)
{
    const struct branch *branch = branch_of(job, part);
    for (size_t i = 0; branch && branch_status(branch) == STATUS_RUNNING && pane_at(branch, i); i++)
        revive_pane(job, pane_at(branch, i), !part->args.no_continue, &part->outcome);
}

SUBROUTINE(start_steps, struct part, .steps = {{NULL, join_lane}, {NULL, revive_panes}});

struct everything {
    struct core *core;
    struct everything_request args;
    bool starts;
    struct part *parts;
    size_t count;
};

/* One on a host that cannot be reached may be running, if it was when last seen. */
static bool takes_part(const struct branch *branch, bool starts)
{
    enum branch_status status = branch_status(branch);
    if (branch->internal || status == STATUS_DESTROYING)
        return false;
    if (starts)
        return intent_of(branch)->state && status != STATUS_CREATING;
    if (status == STATUS_UNREACHABLE)
        return intent_of(branch)->state;
    return status != STATUS_MISSING && !branch_is_stopped(branch);
}

static void preview(struct part *part, const struct branch *branch, bool starts)
{
    enum branch_status status = branch_status(branch);
    bool is_up = status == STATUS_RUNNING || status == STATUS_PAUSED;
    part->changed = !starts || !is_up;
    part->outcome.paused = starts && !is_up && intent_of(branch)->state == WANTED_PAUSED;
    for (size_t i = 0; starts && status != STATUS_PAUSED && pane_at(branch, i); i++)
        revive_preview(pane_at(branch, i), !part->args.no_continue, &part->outcome);
}

static void begin_parts(struct job *job, struct everything *all)
{
    struct core *core = all->core;
    EACH (branch, core->branches, core->branch_count) {
        size_t lane = all->count % BOOTS_AT_ONCE;
        if (takes_part(*branch, all->starts))
            ARRAY_PUSH(all->parts, all->count) =
                (struct part){core, mem_strdup((*branch)->id), all->args, lane,
                              .outcome = {mem_strdup((*branch)->name)}};
    }
    EACH (part, all->parts, all->count) {
        const struct branch *branch = branch_by_id(core, part->id);
        if (all->args.dry_run) {
            preview(part, branch, all->starts);
        } else if (all->starts) {
            start_steps(job_child(job, (struct child_job){.failure = &part->failure}), part);
        } else {
            const char *why = "cancelled in order to stop everything";
            if (all->args.force && branch->activity != STATUS_CREATING)
                jobs_cancel(core->jobs, part->id, NULL, why);
            branch_preempt(branch, JOB_INTERRUPTIBLE, why);
            stop_steps(job_child(job, (struct child_job){part->id, .failure = &part->failure}),
                       part);
        }
    }
}

/* A branch is left out if there was nothing to do for it, or if it has been destroyed meanwhile. */
static void report(struct job *job, struct everything *all)
{
    job_result(job, "branches", json_array());
    EACH (part, all->parts, all->count) {
        struct branch_outcome *outcome = &part->outcome;
        mem_replace(&outcome->error, part->failure.message);
        mem_replace(&outcome->remedy, part->failure.remedy);
        bool has_news = part->changed || outcome->error || outcome->agents.count ||
                        outcome->commands.count || outcome->typed.count || outcome->problems.count;
        if (has_news && branch_by_id(all->core, part->id))
            job_result_add(job, "branches", branch_outcome_write_all(outcome));
    }
}

static void free_parts(struct everything *all)
{
    EACH (part, all->parts, all->count) {
        free(part->id);
        error_clear(&part->failure);
        branch_outcome_free(&part->outcome);
    }
    free(all->parts);
}

ROUTINE(everything_steps, struct everything, .steps = {{NULL, begin_parts}, {NULL, report}},
        .free_state = free_parts);

static void handle(struct request *request, bool starts)
{
    PARSED(everything_request, args, request->args);
    struct core *core = request->core;
    const char *title = starts ? "bring everything back" : "stop everything";
    if (!starts && !args.dry_run) /* bringing back could take minutes */
        jobs_cancel(core->jobs, QUEUE, NULL, "cancelled in order to stop everything");
    struct job *job = args.dry_run ? job_new(core->jobs, NULL, NULL, NULL)
                                   : job_new(core->jobs, starts ? QUEUE : NULL, NULL, title);
    job_label(job, "%s", starts ? "Bringing everything back" : "Stopping everything");
    everything_steps(job, (struct everything){core, args, starts});
    request_follow(request, job);
}

static void stop_all(struct request *request)
{
    handle(request, false);
}

static void start_all(struct request *request)
{
    handle(request, true);
}

static void complain(struct job *job, struct part *part)
{
    AUTO_FREE char *problems = strv_join(&part->outcome.problems, "; ");
    if (*problems)
        error_set(job_error(job), NULL, "%s", problems);
}

ROUTINE(resumed_steps, struct part, .steps = {{NULL, revive_panes}, {NULL, complain}},
        .owns = {FIELD(id), STRUCT(outcome, branch_outcome)});

static void revive_resumed(const struct branch *branch)
{
    AUTO_FREE char *title = mem_printf("bring back the panes of %s", branch->name);
    resumed_steps(job_new(branch->core->jobs, QUEUE, branch->name, title),
                  (struct part){branch->core,
                                mem_strdup(branch->id),
                                {.no_continue = intent_of(branch)->no_continue}});
}

static void follow_status(struct branch *branch)
{
    struct intent *intent = intent_of(branch);
    enum branch_status status = branch_status(branch);
    if (branch->internal || intent->held || branch_obstacle(branch).passing ||
        (status != STATUS_RUNNING && status != STATUS_PAUSED && status != STATUS_STOPPING))
        return;
    enum wanted state = status == STATUS_RUNNING  ? WANTED_RUNNING
                        : status == STATUS_PAUSED ? WANTED_PAUSED
                                                  : WANTED_STOPPED;
    if (state == intent->state)
        return;
    if (state == WANTED_STOPPED)
        forget_losses(branch, true);
    if (state == WANTED_RUNNING && intent->revives)
        revive_resumed(branch);
    intent->state = state;
    intent->revives = false;
    mem_replace(&intent->pause_reason, branch->pause_reason);
    save(branch);
}

/* So that it is in the first record, and a new branch costs no second one. */
static bool configure(struct branch *branch, const struct create_request *args,
                      const struct recipe *recipe UNUSED, struct error *error UNUSED)
{
    intent_of(branch)->version = FORMAT;
    intent_of(branch)->state = args->no_start ? WANTED_STOPPED : WANTED_RUNNING;
    return true;
}

static void on_restoring(struct branch *branch, const char *name UNUSED)
{
    setting_clear(branch, &intent_setting);
}

const struct feature everything_feature = {
    REQUESTS({"everything.stop", stop_all}, {"everything.start", start_all}),
    SETTINGS(&intent_setting),
    .branch_configure = configure,
    .branch_restoring = on_restoring,
    .branch_changed = follow_status,
};
