#include "review/push.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "branch/maintenance.h"
#include "branch/record.h"
#include "link/run.h"
#include "review/checkout.h"
#include "review/count.h"
#include "review/git.h"
#include "review/submodule.h"
#include "review/sync.h"

enum { NAME, COMMIT, FORK, OLD_HEAD, OLD_STATE, NEW_HEAD, NEW_STATE }; /* follow.sh's lines */

struct push_run {
    struct maintenance maintenance;
    bool rebase;
};

struct push {
    const struct push_run *run;
    const struct branch_repo *repo;
    struct buf answer;
    struct strv plan;
};

static void make_plan(struct job *job, struct push *push)
{
    git_run_script(job, push->run->maintenance.branch->core, push->repo, "src/review/follow.sh",
                   (struct git_call){LIST(push->run->rebase ? "rebase" : "merge")},
                   (struct job_capture){"cannot read the checkout", &push->answer});
}

static void send_commits(struct job *job, struct push *push)
{
    strv_split(&push->plan, buf_text(&push->answer), "\n");
    char **plan = push->plan.items;
    checkout_send_commits(job, push->run->maintenance.branch->core,
                          maintenance_link(&push->run->maintenance), push->repo,
                          push->plan.count > NEW_STATE
                              ? LIST(plan[COMMIT], plan[OLD_STATE], plan[NEW_STATE])
                              : LIST(plan[COMMIT]));
}

static void follow(struct job *job, struct push *push)
{
    AUTO_STRV struct strv argv =
        STRV_OF("sh", "-c", asset_text("src/review/push.sh"), "push", push->repo->path);
    strv_extend(&argv, strv_list(&push->plan));
    link_run(job, maintenance_link(&push->run->maintenance),
             &(struct command){strv_list(&argv), .user = GUEST_USER}, (struct run_input){0},
             (struct job_capture){"cannot merge in the branch", &push->answer});
}

static char *word_request(const struct push *push, const char *ref)
{
    AUTO_FREE char *command =
        push->run->rebase ? mem_printf("git rebase --onto %s %.12s", ref, push->plan.items[FORK])
                          : mem_printf("git merge %s", ref);
    return mem_printf(
        "My newer commits are in %s as %s. Commit your work, run `%s`, resolve any "
        "conflicts so that both sides' changes are kept, and check that it still works.",
        push->repo->path, ref, command);
}

static void mention_setup(struct job *job, const struct branch *branch, const char *changed)
{
    AUTO_BUF struct buf name = {0};
    text_add_safe(&name, changed, MIN(strcspn(changed, "\n"), 200), TEXT_ONE_LINE);
    if (name.length)
        job_note(job,
                 "%s has changed, so the dependencies may be out of date; to set them up again: "
                 "coppice exec %s -- bash /var/lib/coppice/setup/setup.sh again",
                 name.data, branch->name);
}

static void report(struct job *job, struct push *push)
{
    enum { SUCCESSES = 3 };
    static const char *const outcomes[][2] = {
        {"present\n", "it had them already"},
        {"merged\n", "merged"},
        {"rebased\n", "rebased"},
        {"conflict\n", "not merged, as they conflict: ask the agent to merge them"},
        {NULL,
         "not merged, as uncommitted work is in the way: rebase, or ask the agent to merge them"}};
    struct branch *branch = push->run->maintenance.branch;
    size_t outcome = 0;
    while (outcomes[outcome][0] && !text_starts(buf_text(&push->answer), outcomes[outcome][0]))
        outcome++;
    AUTO_FREE char *ref = mem_printf("host/%s", push->plan.items[NAME]);
    AUTO_FREE char *request = outcome < SUCCESSES ? NULL : word_request(push, ref);
    job_result_add(job, "pushed",
                   pushed_repo_write_all(&(struct pushed_repo){push->repo->path, ref, !request,
                                                               outcomes[outcome][1], request}));
    if (outcome < SUCCESSES)
        mention_setup(job, branch, push->answer.data + strlen(outcomes[outcome][0]));
    sync_note_push(branch, push->repo, push->plan.items[COMMIT]);
    branch_save_in(job, branch);
}

/* The look gives each repository a base, which the branch is known to have. */
static void begin(struct job *job, struct push_run *run)
{
    struct branch *branch = run->maintenance.branch;
    if (branch_is_paused(branch)) {
        branch_await(branch, job, BRANCH_USABLE); /* which says why not */
        return;
    }
    submodules_adopt_moved(job, branch);
    sync_branch(job, branch);
    maintenance_begin(job, &run->maintenance);
}

ROUTINE(
    push_each_steps, struct push,
    .steps = {{NULL, make_plan}, {"Sending", send_commits}, {"Merging", follow}, {NULL, report}},
    .owns = {FIELD(answer), FIELD(plan)});

static void push_each(struct job *job, struct push_run *run)
{
    const struct branch *branch = run->maintenance.branch;
    bool any = false;
    EACH (repo, branch->repos, branch->repo_count) {
        any |= repo->checkout != NULL;
        if (repo->checkout && (!submodule_at(branch, repo->path) || file_exists(repo->checkout)))
            push_each_steps(job, (struct push){run, repo});
    }
    if (!any)
        error_set(job_error(job), "Make branches from inside a git checkout, or with --repo DIR.",
                  "%s has no checkout on the host", branch->name);
}

static void look_again(struct job *job, struct push_run *run)
{
    sync_branch(job, run->maintenance.branch);
    count_work(job, run->maintenance.branch);
}

static void end(struct job *job, struct push_run *run)
{
    maintenance_end(job, &run->maintenance);
}

ROUTINE(push_branch_steps, struct push_run,
        .steps = {{NULL, begin}, {NULL, push_each}, {NULL, look_again}}, .finally = {{NULL, end}});

void push_branch(struct job *job, struct branch *branch, bool rebase)
{
    push_branch_steps(job, (struct push_run){{branch}, rebase});
    job_result(job, "pushed", json_array());
}

struct catching_up {
    struct branch *branch;
    struct error failure;
    json_t *result;
};

static void try_rebase(struct job *job, struct catching_up *update)
{
    struct job *child = job_child(job, (struct child_job){.failure = &update->failure});
    update->result = json_incref(job_info(child)->result);
    push_branch(child, update->branch, true);
}

static void mention_outcome(struct job *job, struct catching_up *update)
{
    const char *name = update->branch->name;
    PARSED(push_result, result, update->result);
    if (update->failure.message)
        job_note(job, "%s is not up to date: %s", name, update->failure.message);
    EACH (repo, result.pushed, result.count)
        if (!repo->merged)
            job_note(job, "your newer commits are in %s as %s, but %s", name, repo->ref,
                     repo->outcome);
}

ROUTINE(catch_up_steps, struct catching_up, .steps = {{NULL, try_rebase}, {NULL, mention_outcome}},
        .owns = {FIELD(failure), FIELD(result)});

void push_catch_up(struct job *job, struct branch *branch)
{
    catch_up_steps(job, (struct catching_up){branch});
}

struct lag {
    const struct branch *branch;
    struct buf count;
    int ignored_status;
};

static void count_lag(struct job *job, struct lag *lag)
{
    const struct branch_repo *repo = lag->branch->repos;
    AUTO_FREE char *borrowed = git_borrow_objects(lag->branch->core, repo);
    git_in_checkout(
        job, repo->checkout,
        (struct git_call){LIST("rev-list", "--count", "HEAD", "--not", repo->base), LIST(borrowed)},
        (struct job_capture){"cannot read the checkout", &lag->count, &lag->ignored_status});
}

static void mention_lag(struct job *job, struct lag *lag)
{
    long count = strtol(buf_text(&lag->count), NULL, 10);
    if (count)
        job_note(job,
                 "its code is %ld commit%s behind the checkout; `coppice push %s --rebase` brings "
                 "it up, as --update does for a new copy",
                 count, text_plural(count), lag->branch->name);
}

ROUTINE(lag_steps, struct lag, .steps = {{NULL, count_lag}, {NULL, mention_lag}},
        .owns = {FIELD(count)});

void push_mention_lag(struct job *job, const struct branch *branch)
{
    if (branch->repo_count && branch->repos->checkout && branch->repos->base)
        lag_steps(job, (struct lag){branch});
}
