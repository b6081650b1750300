#include "check/trial.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "branch/record.h"
#include "broker/budget.h"
#include "broker/egress.h"
#include "lifecycle/create.h"
#include "lifecycle/destroy.h"
#include "link/run.h"
#include "review/checkout.h"
#include "review/remote.h"
#include "review/submodule.h"
#include "setup/layer.h"
#include "template/library.h"

#define HOOKS(...) LIST("sh", "-c", asset_text("src/check/hooks.sh"), "hooks", __VA_ARGS__)

struct throw_away {
    bool throw_away;
};
CODEC(throw_away, FIELD(throw_away));

const struct setting trial_setting = {"throw_away", throw_away_codec, SETTING_OWN, .bare = true};

struct trial {
    const struct work *first;
    const struct merged_work *merged;
    const struct check_request *args;
    struct check_result *result;
    char *id; /* of the fresh branch */
    int creation;
    struct merged_work placed;      /* `merged`, with that branch's paths and bases */
    struct buf hooks, hooks_before; /* the work is applied */
    struct strv steps;
    size_t applied, done;
    uint64_t began;
    int status;
};

static bool *is_throw_away(const struct branch *branch)
{
    return setting_get(branch, &trial_setting);
}

static struct branch *fresh(struct job *job, const struct trial *trial)
{
    return branch_find_again(job, trial->first->core, trial->id);
}

static char *free_name(const struct core *core)
{
    for (int number = 1;; number++) {
        char *name = mem_printf("check-%d", number);
        if (!branch_by_name(core, name, NULL))
            return name;
        free(name);
    }
}

/* Hosts that the user has allowed count. Only what was done inside the branch does not. */
static void imitate(struct branch *branch, const struct branch *model)
{
    struct user_rules *rules = &egress_settings(branch)->rules;
    user_rules_free(rules);
    *rules = user_rules_copy(&egress_settings(model)->rules);
    budget_join(branch, model);
    branch->limits = model->limits;
}

static void create(struct job *job, struct trial *trial)
{
    struct core *core = trial->first->core;
    const struct branch *model = work_live_branch(trial->first);
    const char *checkout = trial->merged->repos->repo.checkout;
    AUTO_FREE char *name = free_name(core);
    AUTO_FREE char *folder = model ? library_folder_of(model) : NULL;
    bool is_within = folder && paths_within(folder, checkout) && file_exists(folder);
    struct create_request args = {name, .folder = is_within ? folder : checkout, .ref = "HEAD"};
    if (model) {
        args.from = model->parent;
        args.host = model->engine->host;
        args.network = network_mode_names[model->network];
        args.vm = model->vm;
        args.gui = (struct maybe_bool)KNOWN(false);
    }
    struct job *creation = create_from_template(core, &args, job_error(job));
    if (!creation)
        return;
    struct branch *branch = branch_by_name(core, name, NULL);
    branch->unpaired = *is_throw_away(branch) = true;
    if (model)
        imitate(branch, model);
    trial->id = mem_strdup(branch->id);
    trial->creation = job_info(creation)->id;
    job_await_with_notes(job, creation);
}

static void place(struct job *job, struct trial *trial)
{
    struct branch *branch = fresh(job, trial);
    if (!branch)
        return;
    EACH (merged, trial->merged->repos, trial->merged->count) {
        struct merged_repo there = *merged;
        there.repo.path = NULL;
        EACH (inner, submodules_of(branch)->submodules, submodules_of(branch)->count)
            if (text_equal(inner->checkout, merged->repo.checkout))
                there.repo.path = inner->path, there.repo.base = inner->base;
        EACH (repo, branch->repos, branch->repo_count)
            if (text_equal(repo->checkout, merged->repo.checkout))
                there.repo.path = repo->path, there.repo.base = repo->base;
        if (there.repo.path)
            ARRAY_PUSH(trial->placed.repos, trial->placed.count) = merged_repo_copy(&there);
        else
            error_set(job_error(job), NULL, "a fresh branch has no copy of %s",
                      merged->repo.checkout);
    }
    remote_forget_store(job, branch);
}

static void send_work(struct job *job, struct trial *trial)
{
    struct branch *branch = fresh(job, trial);
    if (!branch)
        return;
    while (branch->repo_count)
        branch_repo_free(&branch->repos[--branch->repo_count]);
    setting_clear(branch, &submodules_setting);
    branch_save_in(job, branch);
    EACH (merged, trial->placed.repos, trial->placed.count)
        checkout_send_commits(job, branch->core, branch->link, &merged->repo, LIST(merged->commit));
}

static void apply_next(struct job *job, struct trial *trial)
{
    const struct branch *branch = fresh(job, trial);
    if (!branch || trial->applied == trial->placed.count)
        return;
    const struct merged_repo *merged = &trial->placed.repos[trial->applied++];
    link_run(
        job, branch->link,
        &(struct command){HOOKS("apply", merged->repo.path, merged->commit), .user = GUEST_USER},
        (struct run_input){0}, (struct job_capture){"cannot check the work out"});
    job_repeat(job);
}

static void send_hooks(struct job *job, struct trial *trial)
{
    const struct branch *branch = fresh(job, trial);
    const struct branch_repo *repo = &trial->placed.repos->repo;
    if (!branch || trial->args->no_hooks)
        return;
    AUTO_FD int pipe = link_run_piped(
        job, branch->link, &(struct command){HOOKS("receive", repo->path), .user = GUEST_USER},
        (struct job_capture){"cannot add the checkout's hooks"});
    if (pipe >= 0)
        job_spawn(job,
                  &(struct proc_spec){LIST("sh", "-c", asset_text("src/check/own_hooks.sh"),
                                           "own_hooks", repo->checkout),
                                      .stdout_fd = pipe},
                  (struct job_capture){"cannot read the checkout's hooks"});
}

static void list_hooks(struct job *job, struct trial *trial)
{
    const struct branch *branch = fresh(job, trial);
    if (branch && !trial->args->no_hooks)
        link_run(
            job, branch->link,
            &(struct command){HOOKS("list", trial->placed.repos->repo.path), .user = GUEST_USER},
            (struct run_input){0},
            (struct job_capture){"cannot list the hooks",
                                 trial->applied ? &trial->hooks : &trial->hooks_before});
}

/* The fresh branch has the dependencies of the checkout's HEAD, which the work may have changed. */
static void compare_dependencies(struct job *job, struct trial *trial)
{
    const struct branch *branch = fresh(job, trial);
    if (branch)
        link_run(job, branch->link,
                 &(struct command){
                     LIST("bash", SETUP_SCRIPT, "changed", "refs/check/onto", "refs/check/work"),
                     .user = GUEST_USER},
                 (struct run_input){0},
                 (struct job_capture){"cannot compare the dependencies", .status = &trial->status});
}

/* The test is first: hooks may change files, and may need what its command installs. */
static void choose_steps(struct job *job, struct trial *trial)
{
    AUTO_STRV struct strv found = strv_pieces(buf_text(&trial->hooks), "\n");
    strv_split(&found, buf_text(&trial->hooks_before), "\n");
    if (!trial->status)
        strv_add(&trial->steps, "set-up");
    if (trial->args->test)
        strv_add(&trial->steps, "test");
    EACH_OF (hook, "pre-commit", "commit-msg", "pre-push")
        if (strv_contains(&found, *hook))
            strv_add(&trial->steps, *hook);
    if (!trial->steps.count)
        job_note(job, "only the merge was checked: no hook ran, and --test names no command");
}

static void run_step(struct job *job, struct trial *trial)
{
    const struct branch *branch = fresh(job, trial);
    const char *step = trial->steps.items[trial->done];
    if (!branch)
        return;
    AUTO_FREE char *heading = mem_printf("== %s\n", step);
    job_log(job, heading, strlen(heading));
    job_label(job, "Running %s", text_equal(step, "test") ? "the test" : step);
    trial->began = uv_now(job_loop(job));
    link_run(job, branch->link,
             &(struct command){
                 text_equal(step, "test")     ? LIST("bash", "-c", "--", trial->args->test)
                 : text_equal(step, "set-up") ? LIST("bash", SETUP_SCRIPT, "again")
                                              : HOOKS("run", trial->placed.repos->repo.path, step),
                 .user = GUEST_USER, .fallback_cwd = branch->workdir, .login = true},
             (struct run_input){0},
             (struct job_capture){"cannot run the check", .status = &trial->status, .log = true});
}

static void note_step(struct job *job, struct trial *trial)
{
    job_log(job, "\n", 1);
    ARRAY_PUSH(trial->result->steps, trial->result->count) =
        (struct check_step){mem_strdup(trial->steps.items[trial->done++]), !trial->status,
                            trial->status ? mem_printf("exit status %d", trial->status) : NULL,
                            (int64_t)(uv_now(job_loop(job)) - trial->began)};
}

SUBROUTINE(one_step, struct trial, .steps = {{NULL, run_step}, {NULL, note_step}});

static void run_steps(struct job *job, struct trial *trial)
{
    if (trial->done == trial->steps.count)
        return;
    one_step(job, trial);
    job_repeat(job);
}

static void keep_if_asked(struct job *job, struct trial *trial)
{
    struct branch *branch = trial->args->keep ? fresh(job, trial) : NULL;
    if (!branch)
        return;
    *is_throw_away(branch) = false;
    trial->result->kept = mem_strdup(branch->name);
    branch_save_in(job, branch);
}

static void stop_creating(struct job *job, struct trial *trial)
{
    struct job *creation = jobs_find(trial->first->core->jobs, trial->creation);
    if (creation && job_info(creation)->status < JOB_DONE) {
        job_cancel(creation, "the check was cancelled");
        job_await(job, creation);
    }
}

static void destroy(struct job *job, struct trial *trial)
{
    struct branch *branch = trial->id ? branch_by_id(trial->first->core, trial->id) : NULL;
    if (!branch || !*is_throw_away(branch))
        return;
    bool busy =
        jobs_unfinished(branch->core->jobs, branch->id); /* perhaps with the user's destroy */
    job_await(job, destroy_branch(branch, (busy ? 0 : DESTROY_FORCE) | DESTROY_PURGE));
}

ROUTINE(trial_steps, struct trial,
        .steps = {{NULL, create},
                  {NULL, place},
                  {"Sending the work", send_work},
                  {NULL, send_hooks},
                  {NULL, list_hooks},
                  {NULL, apply_next},
                  {NULL, list_hooks},
                  {NULL, compare_dependencies},
                  {NULL, choose_steps},
                  {NULL, run_steps},
                  {NULL, keep_if_asked}},
        .undo = {{NULL, stop_creating}}, .finally = {{NULL, destroy}},
        .owns = {FIELD(id), STRUCT(placed, merged_work), FIELD(hooks), FIELD(hooks_before),
                 FIELD(steps)});

void trial_run(struct job *job, const struct work *first, const struct merged_work *merged,
               const struct check_request *args, struct check_result *result)
{
    trial_steps(job, (struct trial){first, merged, args, result});
}

void trial_remove_leftovers(struct core *core)
{
    EACH (branch, core->branches, core->branch_count)
        if (*is_throw_away(*branch))
            destroy_branch(*branch, DESTROY_FORCE | DESTROY_PURGE);
}
