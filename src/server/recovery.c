#include "server/recovery.h"

#include "base/file.h"
#include "base/ledger.h"
#include "base/log.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/trash.h"
#include "broker/journal.h"
#include "review/archive.h"
#include "review/git.h"
#include "review/remote.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#define RANDOM "[[:alnum:]]"
#define DRAFT "*" FILE_DRAFT RANDOM RANDOM RANDOM RANDOM RANDOM RANDOM

enum { ID_LENGTH = 12, ANY_DEPTH = 32 };

/* Removes what matches one of the patterns, down to `depth` folders below. Follows no symlink. */
static void sweep(const char *folder, const char *const *patterns, int depth, time_t before)
{
    AUTO_STRV struct strv names = {0};
    file_list(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = mem_printf("%s/%s", folder, names.items[i]);
        const char *const *pattern = patterns;
        while (*pattern && fnmatch(*pattern, names.items[i], 0) != 0)
            pattern++;
        struct stat status;
        if ((!*pattern && !depth) || lstat(path, &status) < 0)
            continue;
        if (*pattern && status.st_mtime <= before)
            file_remove_tree(path, NULL);
        else if (!*pattern && S_ISDIR(status.st_mode))
            sweep(path, patterns, depth - 1, before);
    }
}

static void sweep_drafts(const struct paths *paths)
{
    const char *const *drafts = LIST(DRAFT);
    time_t now = time(NULL);
    sweep(paths->data, drafts, 1, now);
    sweep(paths->cache, drafts, 0, now);
}

static void sweep_journals(const struct core *core)
{
    AUTO_FREE char *folder = mem_printf("%s/network", core->paths->state);
    AUTO_STRV struct strv names = {0};
    file_list(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *id = mem_strndup(names.items[i], strcspn(names.items[i], "."));
        if (!branch_by_id(core, id) && !trash_find(core, id) &&
            !strv_contains(&core->unreadable_ids, id))
            journal_remove(core->paths, id);
    }
}

/* No git of ours is running, so every lock and unfinished pack in a store is a dead one's. */
static void unlock_store(const char *store)
{
    AUTO_FREE char *refs = mem_printf("%s/refs", store);
    AUTO_FREE char *objects = mem_printf("%s/objects", store);
    time_t ever = LONG_MAX;
    sweep(store, LIST("*.lock", "accept-*.index", DRAFT), 0, ever);
    sweep(refs, LIST("*.lock"), ANY_DEPTH, ever);
    sweep(objects, LIST("tmp_*", "*.keep"), 1, ever);
}

/* False if a record that we cannot read may have more. */
static bool find_live_keys(struct core *core, struct strv *keys)
{
    const struct branch *branch;
    for (size_t i = 0; (branch = trash_or_live_at(core, i)); i++)
        for (size_t k = 0; k < branch->repo_count; k++)
            strv_add(keys, branch->repos[k].key);
    json_auto_t *saved = archive_list(core);
    for (size_t i = 0; i < json_array_size(saved); i++) {
        struct work work = {0};
        if (!archive_find(&work, core, record_text(json_array_get(saved, i), "name")))
            return false;
        for (size_t k = 0; k < work.repo_count; k++)
            strv_add(keys, work.repos[k].key);
        work_free(&work);
    }
    return !core->unreadable_ids.count && !archive_uses_store(core, "");
}

/* Asked at once, not in a job: refs that a new job has made must not pass for dead ones. */
static void find_dead_keys(const char *store, const struct strv *live, struct strv *dead)
{
    struct proc_result result = {0};
    proc_run(&(struct proc_spec){LIST("git", "--git-dir", store, "for-each-ref",
                                      "--format=%(refname:lstrip=2)", "refs/coppice",
                                      "refs/namespaces")},
             &result);
    AUTO_STRV struct strv refs = {0};
    strv_split(&refs, buf_text(&result.out), "\n");
    proc_result_free(&result);
    for (size_t i = 0; i < refs.count; i++) {
        AUTO_FREE char *key = mem_strndup(refs.items[i], strcspn(refs.items[i], "/"));
        if (strspn(key, "0123456789abcdef") == ID_LENGTH && key[ID_LENGTH] == '-' &&
            !strv_contains(live, key) && !strv_contains(dead, key))
            strv_add(dead, key);
    }
}

struct forgetting {
    struct core *core;
    struct branch_repo repo;
    char *leftover; /* a store that was being removed, in place of `repo` */
};

static void forget(struct job *job, void *state)
{
    const struct forgetting *forgetting = state;
    if (forgetting->leftover)
        job_spawn(job, &(struct proc_spec){LIST("rm", "-rf", forgetting->leftover)},
                  (struct job_capture){"cannot remove the host's copy of a repository"});
    else
        remote_forget_refs(job, forgetting->core, &forgetting->repo);
}

static void free_forgetting(void *state)
{
    struct forgetting *forgetting = state;
    branch_repo_free(&forgetting->repo);
    free(forgetting->leftover);
}

static void forget_later(struct forgetting forgetting)
{
    static const struct step steps[] = {{NULL, forget}, {0}};
    static const struct routine routine = {sizeof forgetting, steps, .free_state = free_forgetting};
    struct job *job = job_new(forgetting.core->jobs, "recovery", NULL, NULL);
    *(struct forgetting *)job_call(job, &routine) = forgetting;
}

static void mend_stores(struct core *core)
{
    AUTO_FREE char *folder = mem_printf("%s/repos", core->paths->data);
    AUTO_STRV struct strv names = {0};
    AUTO_STRV struct strv live = {0};
    file_list(folder, &names);
    bool certain = find_live_keys(core, &live);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *store = mem_printf("%s/%s", folder, names.items[i]);
        AUTO_STRV struct strv dead = {0};
        if (strstr(names.items[i], ".removed-"))
            forget_later((struct forgetting){core, .leftover = mem_strdup(store)});
        if (!text_ends(store, ".git"))
            continue;
        unlock_store(store);
        find_dead_keys(store, &live, &dead);
        if (!dead.count)
            strv_add(&dead, "none"); /* a store that nothing uses goes with any key */
        for (size_t k = 0; certain && k < dead.count; k++)
            forget_later((struct forgetting){
                core, {.store = mem_strdup(names.items[i]), .key = mem_strdup(dead.items[k])}});
    }
}

struct remote_check {
    struct branch *branch;
    const struct branch_repo *repo;
    int status;
};

static void look_for_remote(struct job *job, void *state)
{
    struct remote_check *check = state;
    AUTO_FREE char *key = mem_printf("remote.%s.url", check->branch->name);
    git_in_checkout(job, check->repo->checkout, (struct git_call){LIST("config", "--local", key)},
                    (struct job_capture){"cannot read the checkout", NULL, &check->status});
}

static void add_missing_remote(struct job *job, void *state)
{
    enum { NO_SUCH_KEY = 1 };
    const struct remote_check *check = state;
    if (check->status == NO_SUCH_KEY)
        remote_add(job, check->branch, check->repo);
}

static void mend_remotes(struct branch *branch)
{
    static const struct step steps[] = {{NULL, look_for_remote}, {NULL, add_missing_remote}, {0}};
    static const struct routine routine = {sizeof(struct remote_check), steps};
    for (size_t i = 0; i < branch->repo_count; i++)
        if (branch->repos[i].checkout)
            *(struct remote_check *)job_call(branch_job(branch, NULL), &routine) =
                (struct remote_check){branch, &branch->repos[i]};
}

/* The lock file is a byte long while a server runs. That needs no room on the disk. */
static void mark_running(const struct server *server, bool running)
{
    if (ftruncate(server->lock, running) < 0)
        log_line("cannot mark the store as %s", running ? "open" : "closed");
}

static void *recover(struct server *server)
{
    struct core *core = &server->core;
    AUTO_FREE char *programs = mem_printf("%s/programs", server->paths.run);
    ledger_open(core->loop, programs);
    if (lseek(server->lock, 0, SEEK_END) > 0) {
        log_line("the last server did not stop in order; clearing up");
        sweep_drafts(core->paths);
        sweep_journals(core);
        mend_stores(core);
        for (size_t i = 0; i < core->branch_count; i++)
            mend_remotes(core->branches[i]);
    }
    mark_running(server, true);
    return server;
}

static void close_in_order(void *state)
{
    struct server *server = state;
    ledger_close(&server->loop);
    mark_running(server, false);
}

const struct feature recovery_feature = {recover, close_in_order};
