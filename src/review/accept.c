#include "review/accept.h"

#include "base/text.h"
#include "review/accept_plan.h"
#include "review/git.h"
#include "review/submodule.h"

struct acceptance {
    struct work work;
    struct accept_request args;
    struct accept_guard guard;
    struct risk_rules *rules;
    struct strv paths;         /* those of "files" */
    struct accept_plan *plans; /* a submodule's comes before its parent's */
    size_t plan_count;
    struct strv results; /* for the guard */
    bool moved_on;
};

static void free_acceptance(struct acceptance *acceptance)
{
    EACH (plan, acceptance->plans, acceptance->plan_count)
        accept_plan_free(plan);
    json_decref(acceptance->guard.args);
    strv_free(&acceptance->results);
    free(acceptance->plans);
    strv_free(&acceptance->paths);
    work_free(&acceptance->work);
    accept_request_free(&acceptance->args);
    risk_cleanup(&acceptance->rules);
}

static bool wants_latest(const struct accept_request *args)
{
    return args->latest || args->large;
}

static bool takes_all(const struct accept_request *args)
{
    return !args->file_count && !args->commits.count;
}

static void look(struct job *job, struct acceptance *acceptance)
{
    EACH (file, acceptance->args.files, acceptance->args.file_count)
        STRV_ADD(&acceptance->paths, file->path);
    const struct sync_options options = {acceptance->args.large, &acceptance->paths};
    work_open(job, &acceptance->work, acceptance->args.to ? NULL : &options);
}

/* Both commits come from one place: the request, what was shown, or the look just taken. */
static void choose_range(struct job *job, struct acceptance *acceptance, struct accept_plan *plan)
{
    const struct work *work = plan->work;
    const struct work_tips *tips = plan->tips;
    const struct accept_request *args = plan->args;
    size_t index = tips - work->tips;
    struct commit_pair named = {args->from, args->to};
    if (!args->to || !work_repo_is(plan->repo, args->repo))
        named = index < args->state_count ? args->states[index] : (struct commit_pair){0};
    const char *from = NULL, *to = tips->state;
    if (git_is_id(named.to)) {
        from = named.from;
        to = named.to;
    } else if (tips->shown && !wants_latest(args)) {
        from = tips->shown_from;
        to = tips->shown;
    }
    if (tips->rolled_back && (args->to || !text_equal(to, tips->state))) {
        error_set(job_error(job), "Review it again, or take it unseen with --latest.",
                  "%s was rolled back after its work was shown", work->name);
    } else if (git_is_id(from)) {
        snprintf(plan->range.from, sizeof plan->range.from, "%s", from);
        snprintf(plan->range.to, sizeof plan->range.to, "%s", to);
    } else {
        shown_find_range(job, work->core, plan->repo, to, &plan->range);
    }
    acceptance->moved_on |= !text_equal(to, tips->state);
}

/* Someone who has been shown one repository's work does not expect to get another's. */
static bool is_unshown(const struct acceptance *acceptance, const struct accept_plan *plan)
{
    const struct accept_request *args = &acceptance->args;
    bool any_shown = false;
    for (size_t i = 0; i < acceptance->plan_count; i++)
        any_shown |= acceptance->plans[i].tips->shown != NULL;
    return any_shown && !plan->tips->shown && !wants_latest(args) && !args->state_count &&
           !text_equal(plan->range.from, plan->range.to);
}

static const struct branch_repo *parent_of(const struct work *work, const struct branch_repo *repo)
{
    return submodule_parent(repo, work->repos, work->repo_count);
}

/* All of a repository's work includes its submodules'. A part of it does not. */
static bool is_wanted(const struct acceptance *acceptance, const struct branch_repo *repo)
{
    const struct accept_request *args = &acceptance->args;
    const struct branch_repo *parent = parent_of(&acceptance->work, repo);
    if (!args->repo)
        return takes_all(args) || !parent;
    return work_repo_is(repo, args->repo) ||
           (parent && takes_all(args) && is_wanted(acceptance, parent));
}

static void choose_repos(struct job *job, struct acceptance *acceptance)
{
    const struct work *work = &acceptance->work;
    const struct accept_request *args = &acceptance->args;
    if (!work_has_repo(work, args->repo, job_error(job)))
        return;
    for (size_t i = 0; i < work->repo_count; i++) {
        const struct branch_repo *repo = &work->repos[i];
        job_result_add(job, "states", json_null());
        if (!is_wanted(acceptance, repo))
            continue;
        if (!repo->checkout && !text_equal(work->tips[i].state, repo->base))
            job_note(job, "%s is left out: no checkout on the host is known for it", repo->path);
        if (!repo->checkout)
            continue;
        struct accept_plan *slot = &ARRAY_PUSH(acceptance->plans, acceptance->plan_count);
        for (; parent_of(work, repo) && slot > acceptance->plans; slot--)
            slot[0] = slot[-1];
        *slot = (struct accept_plan){work, args, acceptance->rules, repo, &work->tips[i]};
    }
    if (!acceptance->plan_count)
        error_set(job_error(job), "Name it under host-paths in config.yaml, or use `git pull`.",
                  "no checkout on the host is known for the work in %s", work->name);
    else if (acceptance->plan_count > 1 && (args->file_count || args->commits.count))
        error_set(job_error(job), "Name one with --repo.", "%s has several repositories",
                  work->name);
    else
        EACH (plan, acceptance->plans, acceptance->plan_count)
            choose_range(job, acceptance, plan);
}

static void report_ranges(struct job *job, struct acceptance *acceptance)
{
    const struct work *work = &acceptance->work;
    EACH (plan, acceptance->plans, acceptance->plan_count) {
        json_array_set_new(json_object_get(job_info(job)->result, "states"),
                           plan->tips - work->tips,
                           PACK(commit_pair, plan->range.from, plan->range.to));
        if (is_unshown(acceptance, plan))
            error_set(job_error(job), "Review it too, or name the one to accept with --repo.",
                      "%s has work in %s, which was not shown", work->name, plan->repo->path);
    }
}

static void plan_next(struct job *job, struct acceptance *acceptance)
{
    struct accept_plan *plan = acceptance->plans, *end = plan + acceptance->plan_count;
    while (plan < end && plan->file)
        plan++;
    if (plan == end)
        return;
    for (const struct accept_plan *inner = acceptance->plans; inner < plan; inner++)
        if (parent_of(plan->work, inner->repo) == plan->repo &&
            (inner->links.length || !text_equal(inner->range.from, inner->range.to)))
            buf_printf(&plan->links, "%s %s\n", accept_plan_result(inner),
                       inner->repo->path + strlen(plan->repo->path) + 1);
    accept_plan_make(job, plan);
    job_repeat(job);
}

static void stop_to_ask(struct job *job, struct acceptance *acceptance)
{
    json_t *flagged = json_object_get(job_info(job)->result, "flagged");
    EACH (plan, acceptance->plans, acceptance->plan_count) {
        json_array_extend(flagged, plan->flagged);
        if (acceptance->args.dry_run && plan->message.length)
            job_result(job, "message", json_string(plan->message.data));
    }
    bool confirm = json_array_size(flagged) && !acceptance->args.allow_flagged;
    if (confirm)
        job_result(job, "confirm", json_true());
    if (confirm || acceptance->args.dry_run)
        job_return(job);
}

static void ask_guard(struct job *job, struct acceptance *acceptance)
{
    const struct work *work = &acceptance->work;
    if (!acceptance->guard.run)
        return;
    for (size_t i = 0; i < work->repo_count; i++) {
        const char *result = "";
        EACH (plan, acceptance->plans, acceptance->plan_count)
            result = plan->repo == &work->repos[i] ? accept_plan_result(plan) : result;
        strv_add(&acceptance->results, result);
    }
    acceptance->guard.run(job, work, &acceptance->results, acceptance->guard.args);
}

static void report(struct job *job, struct accept_plan *plan)
{
    const char *current = plan->output.length ? plan->output.data : "HEAD";
    EACH (note, plan->notes.items, plan->notes.count)
        job_note(job, "%s", *note);
    job_result_add(job, "accepted",
                   accepted_repo_write_all(&(struct accepted_repo){
                       plan->repo->checkout, text_or(plan->args->new_branch, current),
                       accept_plan_result(plan), (int64_t)plan->files,
                       plan->message.length ? plan->message.data : NULL}));
}

SUBROUTINE(land_all_steps, struct accept_plan,
           .steps = {{"Updating the checkout", accept_plan_land}, {NULL, report}});

static void land_all(struct job *job, struct acceptance *acceptance)
{
    job_commit(job);
    EACH (plan, acceptance->plans, acceptance->plan_count)
        if (accept_plan_changes_anything(plan))
            land_all_steps(job, plan);
    if (acceptance->moved_on && !acceptance->args.to)
        job_note(job,
                 "%s has changed since it was last shown; `coppice diff %s --since` has the rest",
                 acceptance->work.name, acceptance->work.name);
}

/* After the latest work, a plain accept must not go back to what was shown before it. */
static void replace_shown(struct job *job, struct acceptance *acceptance)
{
    EACH (plan, acceptance->plans, acceptance->plan_count) {
        if (plan->tips->shown && wants_latest(&acceptance->args) && takes_all(&acceptance->args))
            shown_record(job, acceptance->work.core, plan->repo, &plan->range);
    }
}

static void recount(struct job *job, struct acceptance *acceptance)
{
    work_recount(job, &acceptance->work);
}

static bool check_args(const struct accept_request *args, struct error *error)
{
    const char *how = args->how;
    if (!git_check_id("from", args->from, error) || !git_check_id("to", args->to, error))
        return false;
    if (how && !text_equal(how, "merge") && !text_equal(how, "cherry-pick") &&
        !text_equal(how, "squash"))
        return error_set(error, "Use merge, cherry-pick or squash.", "cannot accept by %s", how);
    if (args->file_count && args->commits.count)
        return error_set(error, "Accept one kind, then the other.",
                         "commits and files cannot be chosen at once");
    if (how && args->file_count && !text_equal(how, "squash"))
        return error_set(error, "Chosen files and hunks always become one new commit.",
                         "cannot %s part of the files", how);
    return !args->commits.count || !text_equal(how, "merge") ||
           error_set(error, "Use cherry-pick or squash.", "a merge takes all the commits");
}

ROUTINE(accept_start_steps, struct acceptance,
        .steps = {{NULL, look},
                  {NULL, choose_repos},
                  {NULL, report_ranges},
                  {NULL, plan_next},
                  {NULL, stop_to_ask},
                  {NULL, ask_guard},
                  {NULL, land_all},
                  {NULL, replace_shown},
                  {NULL, recount}},
        .free_state = free_acceptance);

struct job *accept_start(struct core *core, const struct accept_request *args,
                         struct accept_guard guard, struct error *error)
{
    struct acceptance acceptance = {.args = accept_request_copy(args), .guard = guard};
    if (!check_args(args, error) || !work_find(&acceptance.work, core, args->branch, error) ||
        !(acceptance.rules = risk_load(core->paths->config, error))) {
        free_acceptance(&acceptance);
        return NULL;
    }
    AUTO_FREE char *title = mem_printf("accept %s", acceptance.work.name);
    AUTO_FREE char *queue = mem_printf("accept %s", acceptance.work.id);
    struct job *job =
        job_new(core->jobs, queue, acceptance.work.name, args->dry_run ? NULL : title);
    accept_start_steps(job, acceptance);
    job_result(job, "flagged", json_array());
    job_result(job, "accepted", json_array());
    job_result(job, "states", json_array());
    return job;
}
