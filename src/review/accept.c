#include "review/accept.h"

#include "base/file.h"
#include "base/text.h"
#include "review/diff.h"
#include "review/git.h"
#include "review/risk.h"
#include "review/selection.h"
#include "review/shown.h"

#include <unistd.h>

enum { REFUSED = 3, PATCH_LIMIT = 128 << 20 };

/* For one repository. */
struct accept_plan {
    struct acceptance *acceptance;
    const struct branch_repo *repo;
    const struct work_tips *tips;
    struct commit_range range;
    struct buf selection, output;
    struct strv split; /* the paths that are chosen by hunks */
    char *onto, *result;
    size_t files;
    json_t *flagged;
    struct job_wait *wait;
    struct proc *proc;
};

struct acceptance {
    struct work work;
    struct accept_request args;
    struct risk_rules *rules;
    char *file;
    struct strv paths; /* those of "files" */
    struct accept_plan *plans;
    size_t plan_count;
    bool moved_on, any_flagged;
};

static void free_acceptance(struct acceptance *acceptance)
{
    EACH (plan, acceptance->plans, acceptance->plan_count) {
        buf_free(&plan->selection);
        buf_free(&plan->output);
        strv_free(&plan->split);
        free(plan->onto);
        free(plan->result);
        json_decref(plan->flagged);
    }
    if (acceptance->file)
        unlink(acceptance->file);
    free(acceptance->file);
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

static void on_script_done(void *user, struct proc_result *result)
{
    struct accept_plan *plan = user;
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *safe = text_safe(buf_text(&result->out), TEXT_KEEP_NEWLINES);
    AUTO_STRV struct strv lines = strv_pieces(safe, "\n");
    if (result->status == REFUSED && lines.count >= 2)
        error_set(&error, lines.items[lines.count - 1], "%s", lines.items[lines.count - 2]);
    else if (result->status)
        proc_error(result, "cannot accept the work", &error);
    buf_truncate(&plan->output, 0);
    buf_add_text(&plan->output, lines.count ? lines.items[lines.count - 1] : "");
    job_wait_done(plan->wait, &error);
}

static void on_script_cancelled(void *user)
{
    proc_stop(((struct accept_plan *)user)->proc);
}

static void run_script(struct job *job, struct accept_plan *plan, const char *verb,
                       const char *const *rest)
{
    static const struct proc_events events = {.done = on_script_done};
    const struct core *core = plan->acceptance->work.core;
    AUTO_STRV struct strv argv = {0};
    git_add_lock(&argv, core, plan->repo);
    git_add_script(&argv, core, plan->repo, LIST("src/review/filters.sh", "src/review/accept.sh"));
    STRV_ADD(&argv, verb, text_or(plan->acceptance->args.new_branch, ""));
    strv_extend(&argv, rest);
    plan->wait = job_wait(job, on_script_cancelled, plan);
    plan->proc = proc_start(job_loop(job),
                            &(struct proc_spec){strv_list(&argv), .input = plan->selection.data,
                                                .input_length = plan->selection.length,
                                                .must_finish = job_is_committed(job)},
                            &events, plan);
}

static bool take_patch(const struct accept_plan *plan, struct patch *patch, struct error *error)
{
    AUTO_BUF struct buf text = {0};
    bool ok = file_read(plan->acceptance->file, PATCH_LIMIT, &text, error);
    unlink(plan->acceptance->file);
    patch_parse(patch, &text);
    return ok || error_prefix(error, "the work is too large to check");
}

static void list_shown_files(struct job *job, struct accept_plan *plan)
{
    if (plan->acceptance->args.file_count)
        git_in_store(job, plan->acceptance->work.core, plan->repo,
                     (struct git_call){LIST("-c", GIT_BIG_FILES, "diff-tree", "-r", "-z", "-M",
                                            plan->range.from, plan->range.to)},
                     (struct job_capture){"cannot compare the work", &plan->output});
}

static void select_files(struct job *job, struct accept_plan *plan)
{
    const struct accept_request *args = &plan->acceptance->args;
    if (!selection_files(args->files, args->file_count, &plan->output, &plan->selection,
                         &plan->split, job_error(job)) ||
        !plan->split.count)
        return;
    if (plan->tips->renumbered && !args->to)
        error_set(
            job_error(job),
            "Look at it without --since, --against or -w, or pick hunks on the review screen.",
            "hunks are counted in the whole diff of %s, which is not what was last shown",
            plan->acceptance->work.name);
    else
        diff_write(
            job, plan->acceptance->work.core, plan->repo,
            (struct diff_range){plan->range.from, plan->range.to, .paths = strv_list(&plan->split)},
            plan->acceptance->file);
}

/* In a thread, like judge_patch(): a patch can be 128 MiB. */
static void cut_patch(void *state, struct error *error)
{
    const struct accept_plan *plan = state;
    const struct acceptance *acceptance = plan->acceptance;
    AUTO_PATCH struct patch patch = {0};
    AUTO_BUF struct buf hunks = {0};
    if (take_patch(plan, &patch, error) &&
        selection_hunks(acceptance->args.files, acceptance->args.file_count, &patch, &hunks, error))
        file_replace(acceptance->file, buf_text(&hunks), hunks.length, 0600, error);
}

static void select_hunks(struct job *job, struct accept_plan *plan)
{
    if (plan->split.count)
        job_in_thread(job, cut_patch, plan);
}

static void make_plan(struct job *job, struct accept_plan *plan)
{
    const struct accept_request *args = &plan->acceptance->args;
    const char *how = text_or(args->how, args->commits.count ? "cherry-pick" : "merge");
    AUTO_STRV struct strv rest =
        STRV_OF(args->file_count ? "part" : how, text_or(args->message, ""),
                plan->acceptance->work.name, plan->range.from, plan->range.to);
    if (args->file_count)
        strv_add(&rest, plan->acceptance->file);
    strv_extend(&rest, strv_list(&args->commits));
    run_script(job, plan, "plan", strv_list(&rest));
}

static void write_resulting_patch(struct job *job, struct accept_plan *plan)
{
    const char *ids = buf_text(&plan->output), *space = strchrnul(ids, ' ');
    plan->onto = mem_strndup(ids, space - ids);
    plan->result = mem_strdup(*space ? space + 1 : space);
    buf_free(&plan->selection);
    unlink(plan->acceptance->file);
    diff_write(job, plan->acceptance->work.core, plan->repo,
               (struct diff_range){plan->onto, plan->result}, plan->acceptance->file);
}

/* What is judged is what would change in the checkout, however it was chosen. */
static void judge_patch(void *state, struct error *error)
{
    struct accept_plan *plan = state;
    AUTO_PATCH struct patch patch = {0};
    take_patch(plan, &patch, error);
    plan->files = patch.file_count;
    plan->flagged = json_array();
    EACH (file, patch.files, patch.file_count) {
        AUTO_FREE char *reason = risk_judge(plan->acceptance->rules, &patch, file);
        AUTO_FREE char *path = text_safe(file->path, TEXT_ONE_LINE);
        if (reason)
            json_array_append_new(plan->flagged, PACK(flagged_file, path, reason));
    }
}

static void judge(struct job *job, struct accept_plan *plan)
{
    job_in_thread(job, judge_patch, plan);
}

static void report_flagged(struct job *job, struct accept_plan *plan)
{
    json_array_extend(json_object_get(job_info(job)->result, "flagged"), plan->flagged);
    plan->acceptance->any_flagged |= json_array_size(plan->flagged) > 0;
}

static void look(struct job *job, struct acceptance *acceptance)
{
    EACH (file, acceptance->args.files, acceptance->args.file_count)
        STRV_ADD(&acceptance->paths, file->path);
    const struct sync_options options = {acceptance->args.large, &acceptance->paths};
    work_open(job, &acceptance->work, acceptance->args.to ? NULL : &options);
}

/* Both commits come from one place: the request, what was shown, or the look just taken. */
static void choose_range(struct job *job, struct accept_plan *plan)
{
    const struct work *work = &plan->acceptance->work;
    const struct work_tips *tips = plan->tips;
    const struct accept_request *args = &plan->acceptance->args;
    size_t index = tips - work->tips;
    struct commit_pair named = {args->from, args->to};
    if (!args->to && index < args->state_count)
        named = args->states[index];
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
    plan->acceptance->moved_on |= !text_equal(to, tips->state);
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

static void choose_repos(struct job *job, struct acceptance *acceptance)
{
    const struct work *work = &acceptance->work;
    const struct accept_request *args = &acceptance->args;
    if (!work_has_repo(work, args->repo, job_error(job)))
        return;
    for (size_t i = 0; i < work->repo_count; i++) {
        const struct branch_repo *repo = &work->repos[i];
        job_result_add(job, "states", json_null());
        if (!work_repo_is(repo, args->repo))
            continue;
        if (repo->checkout)
            ARRAY_PUSH(acceptance->plans, acceptance->plan_count) =
                (struct accept_plan){acceptance, repo, &work->tips[i]};
        else if (!text_equal(work->tips[i].state, repo->base))
            job_note(job, "%s is left out: no checkout on the host is known for it", repo->path);
    }
    if (!acceptance->plan_count)
        error_set(job_error(job), "Name it under host-paths in config.yaml, or use `git pull`.",
                  "no checkout on the host is known for the work in %s", work->name);
    else if (acceptance->plan_count > 1 && (args->file_count || args->commits.count))
        error_set(job_error(job), "Name one with --repo.", "%s has several repositories",
                  work->name);
}

static void report_range(struct job *job, struct accept_plan *plan)
{
    const struct work *work = &plan->acceptance->work;
    json_array_set_new(json_object_get(job_info(job)->result, "states"), plan->tips - work->tips,
                       PACK(commit_pair, plan->range.from, plan->range.to));
    if (is_unshown(plan->acceptance, plan))
        error_set(job_error(job), "Review it too, or name the one to accept with --repo.",
                  "%s has work in %s, which was not shown", work->name, plan->repo->path);
}

SUBROUTINE(plan_all_steps, struct accept_plan,
           .steps = {{NULL, choose_range},
                     {NULL, report_range},
                     {NULL, list_shown_files},
                     {NULL, select_files},
                     {NULL, select_hunks},
                     {"Working out the result", make_plan},
                     {NULL, write_resulting_patch},
                     {NULL, judge},
                     {NULL, report_flagged}});

static void plan_all(struct job *job, struct acceptance *acceptance)
{
    EACH (plan, acceptance->plans, acceptance->plan_count)
        plan_all_steps(job, plan);
}

static void land(struct job *job, struct accept_plan *plan)
{
    run_script(job, plan, "land", LIST(plan->onto, plan->result));
}

static void report(struct job *job, struct accept_plan *plan)
{
    const char *current = plan->output.length ? plan->output.data : "HEAD";
    job_result_add(job, "accepted",
                   accepted_repo_write_all(&(struct accepted_repo){
                       plan->repo->checkout, text_or(plan->acceptance->args.new_branch, current),
                       plan->result, (int64_t)plan->files}));
}

SUBROUTINE(land_all_steps, struct accept_plan,
           .steps = {{"Updating the checkout", land}, {NULL, report}});

static void land_all(struct job *job, struct acceptance *acceptance)
{
    if (acceptance->any_flagged && !acceptance->args.allow_flagged) {
        job_result(job, "confirm", json_true());
        job_return(job);
        return;
    }
    job_commit(job);
    EACH (plan, acceptance->plans, acceptance->plan_count)
        if (!text_equal(plan->onto, plan->result))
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
                  {NULL, plan_all},
                  {NULL, land_all},
                  {NULL, replace_shown},
                  {NULL, recount}},
        .free_state = free_acceptance);

struct job *accept_start(struct core *core, const struct accept_request *args, struct error *error)
{
    struct acceptance acceptance = {.args = accept_request_copy(args), .file = diff_new_file(core)};
    if (!check_args(args, error) || !work_find(&acceptance.work, core, args->branch, error) ||
        !(acceptance.rules = risk_load(core->paths->config, error))) {
        free_acceptance(&acceptance);
        return NULL;
    }
    AUTO_FREE char *title = mem_printf("accept %s", acceptance.work.name);
    AUTO_FREE char *queue = mem_printf("accept %s", acceptance.work.id);
    struct job *job = job_new(core->jobs, queue, acceptance.work.name, title);
    accept_start_steps(job, acceptance);
    job_result(job, "flagged", json_array());
    job_result(job, "accepted", json_array());
    job_result(job, "states", json_array());
    return job;
}
