#include "review/accept.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "review/diff.h"
#include "review/git.h"
#include "review/risk.h"
#include "review/selection.h"
#include "review/shown.h"

#include <unistd.h>

enum { REFUSED = 3, PATCH_LIMIT = 128 << 20 };

/* For one repository. */
struct plan {
    struct acceptance *acceptance;
    const struct branch_repo *repo;
    const struct work_tips *tips;
    struct range range;
    struct buf selection, output;
    struct strv split; /* the paths that are chosen by hunks */
    char *onto, *result;
    size_t files;
    struct job_wait *wait;
    struct proc *proc;
};

struct acceptance {
    struct work work;
    json_t *args;
    struct risk_rules *rules;
    char *file;
    struct strv paths; /* those of "files" */
    struct plan *plans;
    size_t plan_count;
    bool moved_on;
};

static void free_acceptance(void *state)
{
    struct acceptance *acceptance = state;
    for (size_t i = 0; i < acceptance->plan_count; i++) {
        buf_free(&acceptance->plans[i].selection);
        buf_free(&acceptance->plans[i].output);
        strv_free(&acceptance->plans[i].split);
        free(acceptance->plans[i].onto);
        free(acceptance->plans[i].result);
    }
    if (acceptance->file)
        unlink(acceptance->file);
    free(acceptance->file);
    free(acceptance->plans);
    strv_free(&acceptance->paths);
    work_free(&acceptance->work);
    json_decref(acceptance->args);
    risk_cleanup(&acceptance->rules);
}

static size_t count_of(const json_t *args, const char *key)
{
    return json_array_size(json_object_get(args, key));
}

static bool wants_latest(const json_t *args)
{
    return record_bool(args, "latest") || record_bool(args, "large");
}

static bool takes_all(const json_t *args)
{
    return !count_of(args, "files") && !count_of(args, "commits");
}

static void on_script_done(void *user, struct proc_result *result)
{
    struct plan *plan = user;
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *safe = text_safe(buf_text(&result->out), TEXT_KEEP_NEWLINES);
    AUTO_STRV struct strv lines = {0};
    strv_split(&lines, safe, "\n");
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
    proc_stop(((struct plan *)user)->proc);
}

static void run_script(struct job *job, struct plan *plan, const char *verb,
                       const char *const *rest)
{
    static const struct proc_events events = {.done = on_script_done};
    const struct core *core = plan->acceptance->work.core;
    AUTO_STRV struct strv argv = {0};
    git_add_lock(&argv, core, plan->repo);
    git_add_script(&argv, core, plan->repo, LIST("src/review/filters.sh", "src/review/accept.sh"));
    STRV_ADD(&argv, verb, record_text_or(plan->acceptance->args, "new_branch", ""));
    strv_extend(&argv, rest);
    plan->wait = job_wait(job, on_script_cancelled, plan);
    plan->proc = proc_start(job_loop(job),
                            &(struct proc_spec){strv_list(&argv), .input = plan->selection.data,
                                                .input_length = plan->selection.length,
                                                .must_finish = job_is_committed(job)},
                            &events, plan);
}

static bool take_patch(const struct plan *plan, struct patch *patch, struct error *error)
{
    AUTO_BUF struct buf text = {0};
    bool ok = file_read(plan->acceptance->file, PATCH_LIMIT, &text, error);
    unlink(plan->acceptance->file);
    patch_parse(patch, &text);
    return ok || error_prefix(error, "the work is too large to check");
}

static void list_shown_files(struct job *job, void *state)
{
    struct plan *plan = *(struct plan **)state;
    if (count_of(plan->acceptance->args, "files"))
        git_in_store(job, plan->acceptance->work.core, plan->repo,
                     (struct git_call){LIST("-c", GIT_BIG_FILES, "diff-tree", "-r", "-z", "-M",
                                            plan->range.from, plan->range.to)},
                     (struct job_capture){"cannot compare the work", &plan->output});
}

static void select_files(struct job *job, void *state)
{
    struct plan *plan = *(struct plan **)state;
    const json_t *args = plan->acceptance->args;
    if (!selection_files(json_object_get(args, "files"), &plan->output, &plan->selection,
                         &plan->split, job_error(job)) ||
        !plan->split.count)
        return;
    if (plan->tips->renumbered && !record_text(args, "to"))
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

static void select_hunks(struct job *job, void *state)
{
    const struct plan *plan = *(struct plan **)state;
    AUTO_PATCH struct patch patch = {0};
    AUTO_BUF struct buf hunks = {0};
    if (plan->split.count && take_patch(plan, &patch, job_error(job)) &&
        selection_hunks(json_object_get(plan->acceptance->args, "files"), &patch, &hunks,
                        job_error(job)))
        file_replace(plan->acceptance->file, buf_text(&hunks), hunks.length, 0600, job_error(job));
}

static void make_plan(struct job *job, void *state)
{
    struct plan *plan = *(struct plan **)state;
    const json_t *args = plan->acceptance->args;
    const char *how =
        record_text_or(args, "how", count_of(args, "commits") ? "cherry-pick" : "merge");
    AUTO_STRV struct strv rest = {0};
    STRV_ADD(&rest, count_of(args, "files") ? "part" : how, record_text_or(args, "message", ""),
             plan->acceptance->work.name, plan->range.from, plan->range.to);
    if (count_of(args, "files"))
        strv_add(&rest, plan->acceptance->file);
    record_unpack_list(json_object_get(args, "commits"), &rest);
    run_script(job, plan, "plan", strv_list(&rest));
}

static void write_resulting_patch(struct job *job, void *state)
{
    struct plan *plan = *(struct plan **)state;
    const char *ids = buf_text(&plan->output), *space = strchrnul(ids, ' ');
    plan->onto = mem_strndup(ids, space - ids);
    plan->result = mem_strdup(*space ? space + 1 : space);
    buf_free(&plan->selection);
    unlink(plan->acceptance->file);
    diff_write(job, plan->acceptance->work.core, plan->repo,
               (struct diff_range){plan->onto, plan->result}, plan->acceptance->file);
}

/* What is judged is what would change in the checkout, however it was chosen. */
static void judge(struct job *job, void *state)
{
    struct plan *plan = *(struct plan **)state;
    AUTO_PATCH struct patch patch = {0};
    take_patch(plan, &patch, job_error(job));
    plan->files = patch.file_count;
    for (size_t i = 0; i < patch.file_count; i++) {
        AUTO_FREE char *reason = risk_judge(plan->acceptance->rules, &patch, &patch.files[i]);
        AUTO_FREE char *path = text_safe(patch.files[i].path, TEXT_ONE_LINE);
        if (reason)
            json_array_append_new(json_object_get(job_info(job)->result, "flagged"),
                                  json_pack("{ss ss}", "path", path, "reason", reason));
    }
}

static void look(struct job *job, void *state)
{
    struct acceptance *acceptance = state;
    const json_t *files = json_object_get(acceptance->args, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        AUTO_FREE char *path =
            record_unpack_bytes(json_object_get(json_array_get(files, i), "path"));
        if (path)
            strv_add(&acceptance->paths, path);
    }
    const struct sync_options options = {record_bool(acceptance->args, "large"),
                                         &acceptance->paths};
    work_open(job, &acceptance->work, record_text(acceptance->args, "to") ? NULL : &options);
}

/* Both commits come from one place: the request, what was shown, or the look just taken. */
static void choose_range(struct job *job, struct plan *plan)
{
    const struct work *work = &plan->acceptance->work;
    const struct work_tips *tips = plan->tips;
    const json_t *args = plan->acceptance->args;
    const json_t *named = record_text(args, "to")
                              ? args
                              : json_array_get(json_object_get(args, "states"), tips - work->tips);
    const char *from = NULL, *to = tips->state;
    if (git_is_id(record_text(named, "to"))) {
        from = record_text(named, "from");
        to = record_text(named, "to");
    } else if (tips->shown && !wants_latest(args)) {
        from = tips->shown_from;
        to = tips->shown;
    }
    if (tips->rolled_back && (named == args || !text_equal(to, tips->state))) {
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
static bool is_unshown(const struct acceptance *acceptance, const struct plan *plan)
{
    const json_t *args = acceptance->args;
    bool any_shown = false;
    for (size_t i = 0; i < acceptance->plan_count; i++)
        any_shown |= acceptance->plans[i].tips->shown != NULL;
    return any_shown && !plan->tips->shown && !wants_latest(args) && !count_of(args, "states") &&
           !text_equal(plan->range.from, plan->range.to);
}

static void choose_repos(struct job *job, void *state)
{
    struct acceptance *acceptance = state;
    const struct work *work = &acceptance->work;
    const json_t *args = acceptance->args;
    if (!work_has_repo(work, record_text(args, "repo"), job_error(job)))
        return;
    for (size_t i = 0; i < work->repo_count; i++) {
        const struct branch_repo *repo = &work->repos[i];
        json_array_append_new(json_object_get(job_info(job)->result, "states"), json_null());
        if (!work_repo_is(repo, record_text(args, "repo")))
            continue;
        if (repo->checkout)
            ARRAY_PUSH(acceptance->plans, acceptance->plan_count) =
                (struct plan){acceptance, repo, &work->tips[i]};
        else if (!text_equal(work->tips[i].state, repo->base))
            job_note(job, "%s is left out: no checkout on the host is known for it", repo->path);
    }
    if (!acceptance->plan_count)
        error_set(job_error(job), "Name it under host-paths in config.yaml, or use `git pull`.",
                  "no checkout on the host is known for the work in %s", work->name);
    else if (acceptance->plan_count > 1 && (count_of(args, "files") || count_of(args, "commits")))
        error_set(job_error(job), "Name one with --repo.", "%s has several repositories",
                  work->name);
}

static void find_range(struct job *job, void *state)
{
    choose_range(job, *(struct plan **)state);
}

static void report_range(struct job *job, void *state)
{
    const struct plan *plan = *(struct plan **)state;
    const struct work *work = &plan->acceptance->work;
    json_array_set_new(json_object_get(job_info(job)->result, "states"), plan->tips - work->tips,
                       json_pack("{ss ss}", "from", plan->range.from, "to", plan->range.to));
    if (is_unshown(plan->acceptance, plan))
        error_set(job_error(job), "Review it too, or name the one to accept with --repo.",
                  "%s has work in %s, which was not shown", work->name, plan->repo->path);
}

static void plan_all(struct job *job, void *state)
{
    static const struct step steps[] = {{NULL, find_range},
                                        {NULL, report_range},
                                        {NULL, list_shown_files},
                                        {NULL, select_files},
                                        {NULL, select_hunks},
                                        {"Working out the result", make_plan},
                                        {NULL, write_resulting_patch},
                                        {NULL, judge},
                                        {0}};
    static const struct routine routine = {sizeof(struct plan *), steps};
    struct acceptance *acceptance = state;
    for (size_t i = 0; i < acceptance->plan_count; i++)
        *(struct plan **)job_call(job, &routine) = &acceptance->plans[i];
}

static void land(struct job *job, void *state)
{
    struct plan *plan = *(struct plan **)state;
    run_script(job, plan, "land", LIST(plan->onto, plan->result));
}

static void report(struct job *job, void *state)
{
    const struct plan *plan = *(struct plan **)state;
    const char *current = plan->output.length ? plan->output.data : "HEAD";
    json_array_append_new(json_object_get(job_info(job)->result, "accepted"),
                          json_pack("{so ss ss sI}", "checkout",
                                    record_pack_bytes(plan->repo->checkout), "git_branch",
                                    record_text_or(plan->acceptance->args, "new_branch", current),
                                    "commit", plan->result, "files", (json_int_t)plan->files));
}

static void land_all(struct job *job, void *state)
{
    static const struct step steps[] = {{"Updating the checkout", land}, {NULL, report}, {0}};
    static const struct routine routine = {sizeof(struct plan *), steps};
    struct acceptance *acceptance = state;
    if (count_of(job_info(job)->result, "flagged") &&
        !record_bool(acceptance->args, "allow_flagged")) {
        job_result(job, "confirm", json_true());
        job_return(job);
        return;
    }
    job_commit(job);
    for (size_t i = 0; i < acceptance->plan_count; i++)
        if (!text_equal(acceptance->plans[i].onto, acceptance->plans[i].result))
            *(struct plan **)job_call(job, &routine) = &acceptance->plans[i];
    if (acceptance->moved_on && !record_text(acceptance->args, "to"))
        job_note(job,
                 "%s has changed since it was last shown; `coppice diff %s --since` has the rest",
                 acceptance->work.name, acceptance->work.name);
}

/* After the latest work, a plain accept must not go back to what was shown before it. */
static void replace_shown(struct job *job, void *state)
{
    const struct acceptance *acceptance = state;
    for (size_t i = 0; i < acceptance->plan_count; i++) {
        const struct plan *plan = &acceptance->plans[i];
        if (plan->tips->shown && wants_latest(acceptance->args) && takes_all(acceptance->args))
            shown_record(job, acceptance->work.core, plan->repo, &plan->range);
    }
}

static void recount(struct job *job, void *state)
{
    work_recount(job, &((struct acceptance *)state)->work);
}

static bool check_args(const json_t *args, struct error *error)
{
    const char *how = record_text(args, "how");
    for (const char *const *key = LIST("from", "to"); *key; key++)
        if (record_text(args, *key) && !git_is_id(record_text(args, *key)))
            return error_set(error, NULL, "\"%s\" must be a whole commit id", *key);
    if (how && !text_equal(how, "merge") && !text_equal(how, "cherry-pick") &&
        !text_equal(how, "squash"))
        return error_set(error, "Use merge, cherry-pick or squash.", "cannot accept by %s", how);
    if (count_of(args, "files") && count_of(args, "commits"))
        return error_set(error, "Accept one kind, then the other.",
                         "commits and files cannot be chosen at once");
    if (how && count_of(args, "files") && !text_equal(how, "squash"))
        return error_set(error, "Chosen files and hunks always become one new commit.",
                         "cannot %s part of the files", how);
    return !count_of(args, "commits") || !text_equal(how, "merge") ||
           error_set(error, "Use cherry-pick or squash.", "a merge takes all the commits");
}

struct job *accept_start(struct core *core, const json_t *args, struct error *error)
{
    static const struct step steps[] = {{NULL, look},
                                        {NULL, choose_repos},
                                        {NULL, plan_all},
                                        {NULL, land_all},
                                        {NULL, replace_shown},
                                        {NULL, recount},
                                        {0}};
    static const struct routine routine = {sizeof(struct acceptance), steps,
                                           .free_state = free_acceptance};
    struct acceptance acceptance = {.args = json_deep_copy(args), .file = diff_new_file(core)};
    if (!check_args(args, error) ||
        !work_find(&acceptance.work, core, record_text(args, "branch"), error) ||
        !(acceptance.rules = risk_load(core->paths->config, error))) {
        free_acceptance(&acceptance);
        return NULL;
    }
    AUTO_FREE char *title = mem_printf("accept %s", acceptance.work.name);
    AUTO_FREE char *queue = mem_printf("accept %s", acceptance.work.id);
    struct job *job = job_new(core->jobs, queue, acceptance.work.name, title);
    *(struct acceptance *)job_call(job, &routine) = acceptance;
    job_result(job, "flagged", json_array());
    job_result(job, "accepted", json_array());
    job_result(job, "states", json_array());
    return job;
}
