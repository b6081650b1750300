#include "review/accept.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "review/diff.h"
#include "review/git.h"
#include "review/risk.h"

#include <unistd.h>

enum { REFUSED = 3, PATCH_LIMIT = 128 << 20 };

/* For one repository. */
struct plan {
    struct acceptance *acceptance;
    const struct branch_repo *repo;
    const char *from, *to;
    struct buf selection, output;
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
        free(acceptance->plans[i].onto);
        free(acceptance->plans[i].result);
    }
    if (acceptance->file)
        unlink(acceptance->file);
    free(acceptance->file);
    free(acceptance->plans);
    work_free(&acceptance->work);
    json_decref(acceptance->args);
    risk_cleanup(&acceptance->rules);
}

static size_t count_of(const json_t *args, const char *key)
{
    return json_array_size(json_object_get(args, key));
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
    AUTO_FREE char *store = git_store_path(plan->acceptance->work.core, plan->repo);
    AUTO_FREE char *refs = mem_printf("refs/coppice/%s", plan->repo->key);
    AUTO_STRV struct strv argv = {0};
    STRV_ADD(&argv, "sh", "-c", asset_text("src/review/accept.sh"), "accept", verb,
             plan->repo->checkout, store, refs,
             record_text_or(plan->acceptance->args, "new_branch", ""));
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

static void write_shown_patch(struct job *job, void *state)
{
    const struct plan *plan = *(struct plan **)state;
    if (count_of(plan->acceptance->args, "files"))
        diff_write(job, plan->acceptance->work.core, plan->repo,
                   (struct diff_range){plan->from, plan->to, "--binary"}, plan->acceptance->file);
}

static bool is_within(const char *path, const char *wanted)
{
    size_t length = strlen(wanted);
    while (length && wanted[length - 1] == '/')
        length--;
    return strncmp(path, wanted, length) == 0 && (!path[length] || path[length] == '/');
}

/* Marks what one entry of "files" asks for. A file without hunks is chosen through `whole`. */
static bool mark_choice(const struct patch *patch, const json_t *choice, bool *whole, bool *hunks,
                        struct error *error)
{
    AUTO_FREE char *path = record_unpack_bytes(json_object_get(choice, "path"));
    const json_t *numbers = json_object_get(choice, "hunks");
    bool found = false;
    for (size_t i = 0; path && i < patch->file_count; i++) {
        const struct patch_file *file = &patch->files[i];
        bool exact = json_array_size(numbers) || record_bool(choice, "exact");
        if (exact ? !text_equal(file->path, path) : !is_within(file->path, path))
            continue;
        found = true;
        whole[i] |= !json_array_size(numbers);
        for (size_t k = 0; k < json_array_size(numbers); k++) {
            size_t hunk = (size_t)json_integer_value(json_array_get(numbers, k));
            if (hunk >= file->hunk_count)
                return error_set(error, NULL, "%s has no hunk %zu: it has %zu", path, hunk + 1,
                                 file->hunk_count);
            hunks[file->first_hunk + hunk] = true;
        }
    }
    return found || error_set(error, "Give paths as `coppice diff --stat` shows them.",
                              "the work does not change %s", path ? path : "that path");
}

static bool select_files(struct plan *plan, struct error *error)
{
    const json_t *choices = json_object_get(plan->acceptance->args, "files");
    AUTO_PATCH struct patch patch = {0};
    if (!take_patch(plan, &patch, error))
        return false;
    AUTO_FREE bool *whole = mem_alloc(patch.file_count + 1);
    AUTO_FREE bool *hunks = mem_alloc(patch.hunk_count + 1);
    for (size_t i = 0; i < json_array_size(choices); i++)
        if (!mark_choice(&patch, json_array_get(choices, i), whole, hunks, error))
            return false;
    for (size_t i = 0; i < patch.file_count; i++) {
        const struct patch_file *file = &patch.files[i];
        if (whole[i])
            buf_add(&plan->selection, file->start, file->end - file->start);
        else if (memchr(hunks + file->first_hunk, true, file->hunk_count))
            patch_add_hunks(&patch, file, hunks + file->first_hunk, &plan->selection);
    }
    return true;
}

static void make_plan(struct job *job, void *state)
{
    struct plan *plan = *(struct plan **)state;
    const json_t *args = plan->acceptance->args;
    const char *how =
        record_text_or(args, "how", count_of(args, "commits") ? "cherry-pick" : "merge");
    if (count_of(args, "files") && !select_files(plan, job_error(job)))
        return;
    AUTO_STRV struct strv rest = {0};
    STRV_ADD(&rest, count_of(args, "files") ? "patch" : how, record_text_or(args, "message", ""),
             plan->acceptance->work.name, plan->from, plan->to);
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
    work_open(job, &acceptance->work, !record_text(acceptance->args, "to"));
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
        const struct work_tips *tips = &work->tips[i];
        const char *shown = tips->shown && !record_bool(args, "latest") ? tips->shown : tips->state;
        const json_t *judged = json_array_get(json_object_get(args, "states"), i);
        const char *to = git_is_id(json_string_value(judged)) ? json_string_value(judged)
                                                              : record_text_or(args, "to", shown);
        json_array_append_new(json_object_get(job_info(job)->result, "states"), json_string(to));
        if (!work_repo_is(repo, record_text(args, "repo")))
            continue;
        acceptance->moved_on |= !text_equal(to, tips->state);
        if (repo->checkout)
            ARRAY_PUSH(acceptance->plans, acceptance->plan_count) =
                (struct plan){acceptance, repo, record_text_or(args, "from", repo->base), to};
        else if (!text_equal(to, repo->base))
            job_note(job, "%s is left out: no checkout on the host is known for it", repo->path);
    }
    if (!acceptance->plan_count)
        error_set(job_error(job), "Name it under host-paths in config.yaml, or use `git pull`.",
                  "no checkout on the host is known for the work in %s", work->name);
    else if (acceptance->plan_count > 1 && (count_of(args, "files") || count_of(args, "commits")))
        error_set(job_error(job), "Name one with --repo.", "%s has several repositories",
                  work->name);
}

static void plan_all(struct job *job, void *state)
{
    static const struct step steps[] = {{NULL, write_shown_patch},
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
    const json_t *args = plan->acceptance->args;
    bool whole = !count_of(args, "files") && !count_of(args, "commits");
    run_script(job, plan, "land", LIST(plan->onto, plan->result, whole ? plan->to : NULL));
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
    static const struct step steps[] = {{NULL, look},     {NULL, choose_repos}, {NULL, plan_all},
                                        {NULL, land_all}, {NULL, recount},      {0}};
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
