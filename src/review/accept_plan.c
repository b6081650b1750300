#include "review/accept_plan.h"

#include "base/config.h"
#include "base/file.h"
#include "base/text.h"
#include "review/diff.h"
#include "review/git.h"
#include "review/selection.h"

#include <unistd.h>

#define TRAILER_CHARACTERS "-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { REFUSED = 3, PATCH_LIMIT = 128 << 20 };
enum { ONTO, RESULT, HELD_NOW, HELD_THEN };

void accept_plan_free(struct accept_plan *plan)
{
    buf_free(&plan->links);
    strv_free(&plan->ids);
    json_decref(plan->flagged);
    buf_free(&plan->message);
    strv_free(&plan->notes);
    if (plan->file)
        unlink(plan->file);
    free(plan->file);
    buf_free(&plan->selection);
    buf_free(&plan->output);
    strv_free(&plan->split);
}

static void on_script_done(void *user, struct proc_result *result)
{
    struct accept_plan *plan = user;
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *safe = text_safe(buf_text(&result->out), TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS);
    AUTO_STRV struct strv lines = strv_pieces(safe, "\n");
    if (result->status == REFUSED && lines.count >= 2)
        error_set(&error, lines.items[lines.count - 1], "%s", lines.items[lines.count - 2]);
    else if (result->status)
        proc_error(result, "cannot accept the work", &error);
    EACH (line, lines.items, lines.count) {
        if (text_starts(*line, "note "))
            strv_add(&plan->notes, *line + strlen("note "));
        else if (text_equal(*line, "message"))
            buf_truncate(&plan->message, 0);
        else if (text_starts(*line, "message "))
            buf_printf(&plan->message, "%s\n", *line + strlen("message "));
    }
    buf_trim_end(&plan->message);
    buf_truncate(&plan->output, 0);
    buf_add_text(&plan->output, lines.count ? lines.items[lines.count - 1] : "");
    job_wait_done(plan->wait, &error);
}

static void on_script_cancelled(void *user)
{
    proc_stop(((struct accept_plan *)user)->proc);
}

static bool add_settings(const struct accept_plan *plan, struct strv *env, struct error *error)
{
    const struct accept_request *args = plan->args;
    const struct yaml_node *review;
    const char *trailer = NULL;
    if (!config_read(plan->work->core->paths, "review", &review, error) ||
        !yaml_read_text(yaml_get(review, "trailer"), &trailer, error))
        return false;
    if (trailer && (!*trailer || trailer[strspn(trailer, TRAILER_CHARACTERS)]))
        return yaml_error(yaml_get(review, "trailer"), error, "Give one word, such as Assisted-by.",
                          "\"%s\" is not a valid name for a trailer", trailer);
    strv_extend(env, strv_list(&args->env));
    strv_printf(env, "LINKS=%s", buf_text(&plan->links));
    strv_printf(env, "PROPOSAL=%s", text_or(args->proposal, ""));
    strv_printf(env, "DRY_RUN=%s", args->dry_run ? "yes" : "");
    strv_printf(env, "TOPIC=%s", text_or(args->topic, ""));
    if (trailer)
        strv_printf(env, "TRAILER=%s: %s", trailer, text_or(args->agent, "a coding agent"));
    else
        strv_add(env, "TRAILER=");
    return true;
}

static void run_script(struct job *job, struct accept_plan *plan, const char *verb,
                       const char *const *rest)
{
    static const struct proc_events events = {.done = on_script_done};
    const struct core *core = plan->work->core;
    AUTO_STRV struct strv argv = {0};
    AUTO_STRV struct strv env = {0};
    if (!add_settings(plan, &env, job_error(job)))
        return;
    git_add_lock(&argv, core, plan->repo);
    git_add_script(&argv, core, plan->repo,
                   LIST("src/review/filters.sh", "src/review/draft.sh", "src/review/commit.sh",
                        "src/review/accept.sh"));
    STRV_ADD(&argv, verb, text_or(plan->args->new_branch, ""));
    strv_extend(&argv, rest);
    plan->wait = job_wait(job, on_script_cancelled, plan);
    plan->proc = proc_start(job_loop(job),
                            &(struct proc_spec){strv_list(&argv), strv_list(&env),
                                                .input = plan->selection.data,
                                                .input_length = plan->selection.length,
                                                .must_finish = job_is_committed(job)},
                            &events, plan);
}

static bool take_patch(const struct accept_plan *plan, struct patch *patch, struct error *error)
{
    AUTO_BUF struct buf text = {0};
    bool ok = file_read(plan->file, PATCH_LIMIT, &text, error);
    unlink(plan->file);
    patch_parse(patch, &text);
    return ok || error_prefix(error, "the work is too large to check");
}

static void list_shown_files(struct job *job, struct accept_plan *plan)
{
    if (plan->args->file_count)
        git_in_store(job, plan->work->core, plan->repo,
                     (struct git_call){LIST("-c", GIT_BIG_FILES, "diff-tree", "-r", "-z", "-M",
                                            plan->range.from, plan->range.to)},
                     (struct job_capture){"cannot compare the work", &plan->output});
}

static void select_files(struct job *job, struct accept_plan *plan)
{
    const struct accept_request *args = plan->args;
    if (!selection_files(args->files, args->file_count, &plan->output, &plan->selection,
                         &plan->split, job_error(job)) ||
        !plan->split.count)
        return;
    if (plan->tips->renumbered && !args->to)
        error_set(
            job_error(job),
            "Look at it without --since, --against or -w, or pick hunks on the review screen.",
            "hunks are counted in the whole diff of %s, which is not what was last shown",
            plan->work->name);
    else
        diff_write(
            job, plan->work->core, plan->repo,
            (struct diff_range){plan->range.from, plan->range.to, .paths = strv_list(&plan->split)},
            plan->file);
}

/* In a thread, like judge_patch(): a patch can be 128 MiB. */
static void cut_patch(void *state, struct error *error)
{
    const struct accept_plan *plan = state;
    AUTO_PATCH struct patch patch = {0};
    AUTO_BUF struct buf hunks = {0};
    if (take_patch(plan, &patch, error) &&
        selection_hunks(plan->args->files, plan->args->file_count, &patch, &hunks, error))
        file_replace(plan->file, buf_text(&hunks), hunks.length, 0600, error);
}

static void select_hunks(struct job *job, struct accept_plan *plan)
{
    if (plan->split.count)
        job_in_thread(job, cut_patch, plan);
}

static void make_plan(struct job *job, struct accept_plan *plan)
{
    const struct accept_request *args = plan->args;
    const char *how = text_or(args->how, args->commits.count ? "cherry-pick" : "merge");
    AUTO_STRV struct strv rest =
        STRV_OF(args->file_count ? "part" : how, text_or(args->message, ""), plan->work->name,
                plan->range.from, plan->range.to);
    if (args->file_count)
        strv_add(&rest, plan->file);
    strv_extend(&rest, strv_list(&args->commits));
    run_script(job, plan, "plan", strv_list(&rest));
}

static void write_resulting_patch(struct job *job, struct accept_plan *plan)
{
    strv_split(&plan->ids, buf_text(&plan->output), " ");
    buf_free(&plan->selection);
    unlink(plan->file);
    diff_write(job, plan->work->core, plan->repo,
               (struct diff_range){plan->ids.items[ONTO], plan->ids.items[RESULT]}, plan->file);
}

static void add_held_files(struct job *job, struct accept_plan *plan)
{
    if (plan->ids.count > HELD_THEN)
        diff_write(job, plan->work->core, plan->repo,
                   (struct diff_range){plan->ids.items[HELD_NOW], plan->ids.items[HELD_THEN]},
                   plan->file);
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
        AUTO_FREE char *reason = risk_judge(plan->rules, &patch, file);
        AUTO_FREE char *path = text_safe(file->path, TEXT_ONE_LINE);
        if (reason)
            json_array_append_new(plan->flagged, PACK(flagged_file, path, reason));
    }
}

static void judge(struct job *job, struct accept_plan *plan)
{
    struct strv *shown = risk_shown_submodules(plan->rules);
    AUTO_STRV struct strv links = strv_pieces(buf_text(&plan->links), "\n");
    EACH (link, links.items, links.count)
        strv_add(shown, strchr(*link, ' ') + 1);
    job_in_thread(job, judge_patch, plan);
}

SUBROUTINE(plan_steps, struct accept_plan,
           .steps = {{NULL, list_shown_files},
                     {NULL, select_files},
                     {NULL, select_hunks},
                     {"Working out the result", make_plan},
                     {NULL, write_resulting_patch},
                     {NULL, add_held_files},
                     {NULL, judge}});

void accept_plan_make(struct job *job, struct accept_plan *plan)
{
    plan->file = diff_new_file(plan->work->core);
    plan_steps(job, plan);
}

const char *accept_plan_result(const struct accept_plan *plan)
{
    return plan->ids.items[RESULT];
}

bool accept_plan_changes_anything(const struct accept_plan *plan)
{
    return plan->files || !text_equal(plan->ids.items[ONTO], plan->ids.items[RESULT]);
}

void accept_plan_land(struct job *job, struct accept_plan *plan)
{
    run_script(job, plan, "land", strv_list(&plan->ids));
}
