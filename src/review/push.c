#include "review/push.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "branch/maintenance.h"
#include "branch/record.h"
#include "link/run.h"
#include "review/count.h"
#include "review/git.h"
#include "review/sync.h"

struct push {
    const struct maintenance *maintenance;
    const struct branch_repo *repo;
    struct buf commit, name, answer;
};

static void read_checkout(struct job *job, struct push *push)
{
    git_in_checkout(job, push->repo->checkout,
                    (struct git_call){LIST("rev-parse", "--verify", "HEAD^{commit}")},
                    (struct job_capture){"cannot read the checkout", &push->commit});
    git_in_checkout(job, push->repo->checkout, (struct git_call){LIST("branch", "--show-current")},
                    (struct job_capture){"cannot read the checkout", &push->name});
}

static void copy_to_store(struct job *job, struct push *push)
{
    buf_trim_end(&push->commit);
    buf_trim_end(&push->name);
    if (!push->name.length)
        buf_add_text(&push->name, "detached");
    AUTO_FREE char *store = git_store_path(push->maintenance->branch->core, push->repo);
    AUTO_FREE char *refspec =
        mem_printf("+%s:refs/coppice/%s/pushed", buf_text(&push->commit), push->repo->key);
    git_in_checkout(job, push->repo->checkout,
                    (struct git_call){LIST("-c", "protocol.file.allow=always", "push", "-q",
                                           "--no-verify", "--no-follow-tags", "--no-signed",
                                           "--recurse-submodules=no", store, refspec)},
                    (struct job_capture){"cannot copy the checkout's commits"});
}

static void find_successor(struct job *job, struct push *push)
{
    git_run_range(job, push->maintenance->branch->core, push->repo,
                  LIST("successor", push->commit.data, push->name.data),
                  (struct job_capture){"cannot read the checkout", &push->answer});
}

static void take_successor(struct job *job, struct push *push)
{
    buf_trim_end(&push->answer);
    if (text_equal(push->answer.data, push->commit.data))
        return;
    buf_truncate(&push->commit, 0);
    buf_add_text(&push->commit, buf_text(&push->answer));
    AUTO_FREE char *pushed = git_ref(push->repo, "pushed");
    git_in_store(job, push->maintenance->branch->core, push->repo,
                 (struct git_call){LIST("update-ref", pushed, push->commit.data)},
                 (struct job_capture){"cannot copy the checkout's commits"});
}

static void send_pack(struct job *job, struct push *push)
{
    AUTO_FD int pipe = link_run_piped(
        job, maintenance_link(push->maintenance),
        &(struct command){LIST("git", "-C", push->repo->path, "unpack-objects", "-q"),
                          .user = GUEST_USER},
        (struct job_capture){"cannot add the commits in the branch"});
    AUTO_FREE char *wanted = mem_printf("%s\n^%s\n", buf_text(&push->commit), push->repo->base);
    if (pipe >= 0)
        git_in_store(job, push->maintenance->branch->core, push->repo,
                     (struct git_call){LIST("pack-objects", "-q", "--revs", "--stdout"),
                                       .input = wanted, .stdout_fd = pipe},
                     (struct job_capture){"cannot send the checkout's commits"});
}

static void merge(struct job *job, struct push *push)
{
    link_run(job, maintenance_link(push->maintenance),
             &(struct command){LIST("sh", "-c", asset_text("src/review/push.sh"), "push",
                                    push->repo->path, push->commit.data, push->name.data),
                               .user = GUEST_USER},
             (struct run_input){0},
             (struct job_capture){"cannot merge in the branch", &push->answer});
}

static void report(struct job *job, struct push *push)
{
    static const char *const outcomes[][2] = {
        {"present\n", "it had them already"},
        {"merged\n", "merged"},
        {"conflict\n", "not merged, as they conflict: ask the agent to merge them"},
        {NULL, "not merged, as uncommitted work is in the way: ask the agent to merge them"}};
    struct branch *branch = push->maintenance->branch;
    size_t outcome = 0;
    while (outcomes[outcome][0] && !text_equal(outcomes[outcome][0], push->answer.data))
        outcome++;
    AUTO_FREE char *ref = mem_printf("host/%s", push->name.data);
    job_result_add(job, "pushed",
                   pushed_repo_write_all(&(struct pushed_repo){push->repo->path, ref, outcome < 2,
                                                               outcomes[outcome][1]}));
    sync_note_push(branch, push->repo, push->commit.data);
    branch_save_in(job, branch);
}

/* The look gives each repository a base, which the branch is known to have. */
static void begin(struct job *job, struct maintenance *maintenance)
{
    if (branch_is_paused(maintenance->branch)) {
        branch_await(maintenance->branch, job, BRANCH_USABLE); /* which says why not */
        return;
    }
    sync_branch(job, maintenance->branch);
    maintenance_begin(job, maintenance);
}

ROUTINE(push_each_steps, struct push,
        .steps = {{NULL, read_checkout},
                  {NULL, copy_to_store},
                  {NULL, find_successor},
                  {NULL, take_successor},
                  {"Sending", send_pack},
                  {"Merging", merge},
                  {NULL, report}},
        .owns = {FIELD(commit), FIELD(name), FIELD(answer)});

static void push_each(struct job *job, struct maintenance *maintenance)
{
    const struct branch *branch = maintenance->branch;
    bool any = false;
    EACH (repo, branch->repos, branch->repo_count) {
        any |= repo->checkout != NULL;
        if (repo->checkout)
            push_each_steps(job, (struct push){maintenance, repo});
    }
    if (!any)
        error_set(job_error(job), "Make branches from inside a git checkout, or with --repo DIR.",
                  "%s has no checkout on the host", branch->name);
}

static void look_again(struct job *job, struct maintenance *maintenance)
{
    sync_branch(job, maintenance->branch);
    count_work(job, maintenance->branch);
}

ROUTINE(push_branch_steps, struct maintenance,
        .steps = {{NULL, begin}, {NULL, push_each}, {NULL, look_again}},
        .finally = {{NULL, maintenance_end}});

void push_branch(struct job *job, struct branch *branch)
{
    push_branch_steps(job, (struct maintenance){branch});
    job_result(job, "pushed", json_array());
}
