#include "review/recover.h"

#include "base/text.h"
#include "branch/trash.h"
#include "review/archive.h"
#include "review/git.h"
#include "review/remote.h"
#include "server/recovery.h"

enum { ID_LENGTH = 12, ANY_DEPTH = 32 };

/* No git of ours is running, so every lock and unfinished pack in a store is a dead one's. */
static void unlock_store(const char *store)
{
    AUTO_FREE char *refs = mem_printf("%s/refs", store);
    AUTO_FREE char *objects = mem_printf("%s/objects", store);
    time_t ever = LONG_MAX;
    recovery_sweep(store, LIST("*.lock", RECOVERY_DRAFT), 0, ever);
    recovery_sweep(store, LIST("*.index", "merge-*", "tags.*"), 0, ever);
    recovery_sweep(refs, LIST("*.lock"), ANY_DEPTH, ever);
    recovery_sweep(objects, LIST("tmp_*", "*.keep"), 1, ever);
}

/* False if a record that we cannot read may have more. */
static bool find_live_keys(struct core *core, struct strv *keys)
{
    const struct branch *branch;
    for (size_t i = 0; (branch = trash_or_live_at(core, i)); i++)
        EACH (repo, branch->repos, branch->repo_count)
            strv_add(keys, repo->key);
    archive_add_keys(core, keys);
    return !core->unreadable_ids.count && !archive_uses_store(core, "");
}

/* Runs now, not in a job, so that the refs of a later job are not taken for dead ones. */
static void find_dead_keys(const char *store, const struct strv *live, struct strv *dead)
{
    struct proc_result result = {0};
    proc_run(&(struct proc_spec){LIST("git", "--git-dir", store, "for-each-ref",
                                      "--format=%(refname:lstrip=2)", "refs/coppice",
                                      "refs/namespaces")},
             &result);
    AUTO_STRV struct strv refs = strv_pieces(buf_text(&result.out), "\n");
    proc_result_free(&result);
    EACH (ref, refs.items, refs.count) {
        AUTO_FREE char *key = mem_strndup(*ref, strcspn(*ref, "/"));
        if (strspn(key, "0123456789abcdef") == ID_LENGTH && key[ID_LENGTH] == '-' &&
            !strv_contains(live, key) && !strv_contains(dead, key))
            strv_add(dead, key);
    }
}

struct store_removal {
    struct core *core;
    struct branch_repo repo;
    char *leftover; /* a store that was being removed, in place of `repo` */
};

static void run_removal(struct job *job, struct store_removal *removal)
{
    if (removal->leftover)
        job_spawn(job, &(struct proc_spec){LIST("rm", "-rf", removal->leftover)},
                  (struct job_capture){"cannot remove the host's copy of a repository"});
    else
        remote_forget_refs(job, removal->core, &removal->repo);
}

ROUTINE(removal_steps, struct store_removal, .steps = {{NULL, run_removal}},
        .owns = {STRUCT(repo, branch_repo), FIELD(leftover)});

static void queue_removal(struct store_removal removal)
{
    struct job *job = job_new(removal.core->jobs, "recovery", NULL, NULL);
    removal_steps(job, removal);
}

static void repair_stores(struct core *core)
{
    AUTO_FREE char *folder = mem_printf("%s/repos", core->paths->data);
    AUTO_STRV struct strv names = {0};
    AUTO_STRV struct strv live = {0};
    file_list(folder, &names);
    bool certain = find_live_keys(core, &live);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *store = mem_printf("%s/%s", folder, *name);
        AUTO_STRV struct strv dead = {0};
        if (strstr(*name, ".removed-"))
            queue_removal((struct store_removal){core, .leftover = mem_strdup(store)});
        if (!text_ends(store, ".git"))
            continue;
        unlock_store(store);
        find_dead_keys(store, &live, &dead);
        if (!dead.count)
            strv_add(&dead, "none"); /* a store that nothing uses goes with any key */
        for (size_t k = 0; certain && k < dead.count; k++)
            queue_removal((struct store_removal){
                core, {.store = mem_strdup(*name), .key = mem_strdup(dead.items[k])}});
    }
}

struct remote_check {
    struct branch *branch;
    const struct branch_repo *repo;
    int status;
};

static void look_for_remote(struct job *job, struct remote_check *check)
{
    AUTO_FREE char *key = mem_printf("remote.%s.url", check->branch->name);
    git_in_checkout(job, check->repo->checkout, (struct git_call){LIST("config", "--local", key)},
                    (struct job_capture){"cannot read the checkout", NULL, &check->status});
}

static void add_missing_remote(struct job *job, struct remote_check *check)
{
    enum { NO_SUCH_KEY = 1 };
    if (check->status == NO_SUCH_KEY)
        remote_add(job, check->branch, check->repo);
}

ROUTINE(repair_remotes_steps, struct remote_check,
        .steps = {{NULL, look_for_remote}, {NULL, add_missing_remote}});

static void repair_remotes(struct branch *branch)
{
    EACH (repo, branch->repos, branch->repo_count)
        if (repo->checkout)
            repair_remotes_steps(branch_job(branch, NULL), (struct remote_check){branch, repo});
}

void review_recover(struct core *core)
{
    repair_stores(core);
    for (size_t i = 0; i < core->branch_count; i++)
        repair_remotes(core->branches[i]);
}
