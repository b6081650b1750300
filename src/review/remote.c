#include "review/remote.h"

#include "base/file.h"
#include "base/text.h"
#include "branch/trash.h"
#include "review/archive.h"
#include "review/git.h"

#include <time.h>

struct remote_change {
    struct core *core;
    const char *id; /* of the branch */
    const struct branch_repo *repo;
    const char *name; /* of the remote */
    struct buf output;
    const char *new_name;
    size_t next;
    unsigned tries;
    int status;
};

static void in_checkout(struct job *job, struct remote_change *change, const char *const *args,
                        int *status)
{
    git_in_checkout(
        job, change->repo->checkout, (struct git_call){args},
        (struct job_capture){"cannot set up the checkout's remote", &change->output, status});
}

static void list_old_refs(struct job *job, struct remote_change *change)
{
    AUTO_FREE char *prefix = mem_printf("refs/remotes/%s/", change->name);
    in_checkout(job, change,
                LIST("for-each-ref", "--format=%(objectname) %(refname:lstrip=3)", prefix), NULL);
}

static void keep_old_refs(struct job *job, struct remote_change *change)
{
    const char *name = change->name;
    AUTO_FREE char *kept =
        mem_printf("refs/coppice/kept/%s/%lld-%.4s", name, (long long)time(NULL), change->id);
    AUTO_BUF struct buf commands = {0};
    char *rest = change->output.data;
    for (char *ref; (ref = strsep(&rest, "\n")) && *ref;) {
        const char *commit = strsep(&ref, " ");
        buf_printf(&commands, "create %s/%s %s\ndelete refs/remotes/%s/%s\n", kept, ref, commit,
                   name, ref);
    }
    if (!commands.length)
        return;
    job_note(job, "what was fetched from an earlier %s is now under %s/", name, kept);
    git_in_checkout(
        job, change->repo->checkout,
        (struct git_call){LIST("update-ref", "--no-deref", "--stdin"), .input = commands.data},
        (struct job_capture){"cannot keep the refs of an earlier branch"});
}

/* git does not wait for another's lock on its configuration, so each setting has several tries. */
static void configure(struct job *job, struct remote_change *change)
{
    enum { TRIES = 100 };
    const char *name = change->name;
    AUTO_FREE char *url = remote_url(name, change->repo->path);
    AUTO_FREE char *refspec = mem_printf("+refs/heads/*:refs/remotes/%s/*", name);
    const char *settings[][2] = {
        {"skipFetchAll", "true"}, {"tagOpt", "--no-tags"}, {"fetch", refspec}, {"url", url}};
    if (change->tries && !change->status) {
        change->next++;
        change->tries = 0;
    }
    if (change->next == COUNT(settings))
        return;
    AUTO_FREE char *key = mem_printf("remote.%s.%s", name, settings[change->next][0]);
    change->status = 0;
    in_checkout(job, change, LIST("config", "--local", key, settings[change->next][1]),
                ++change->tries < TRIES ? &change->status : NULL);
    job_repeat(job);
}

ROUTINE(remote_add_steps, struct remote_change,
        .steps = {{NULL, list_old_refs}, {NULL, keep_old_refs}, {NULL, configure}},
        .owns = {FIELD(output)});

void remote_add(struct job *job, struct branch *branch, const struct branch_repo *repo)
{
    if (repo->checkout && !branch->unpaired)
        remote_add_steps(job, (struct remote_change){branch->core, branch->id, repo, branch->name});
}

ROUTINE(remote_put_back_steps, struct remote_change, .steps = {{NULL, configure}},
        .owns = {FIELD(output)});

void remote_put_back(struct job *job, struct branch *branch, const struct branch_repo *repo)
{
    if (repo->checkout)
        remote_put_back_steps(job,
                              (struct remote_change){branch->core, branch->id, repo, branch->name});
}

static void read_url(struct job *job, struct remote_change *change)
{
    AUTO_FREE char *key = mem_printf("remote.%s.url", change->name);
    in_checkout(job, change, LIST("config", "--local", key), &change->status);
}

static bool is_ours(const struct remote_change *change)
{
    const char *url = buf_text(&change->output);
    AUTO_FREE char *host = mem_printf("://%s/", change->name);
    return !change->status && (text_starts(url, "coppice:") || text_starts(url, "isx:")) &&
           text_starts(strchr(url, ':'), host);
}

static void check_url(struct job *job, struct remote_change *change)
{
    if (!is_ours(change))
        job_return(job);
}

static void refuse_other_remote(struct job *job, struct remote_change *change)
{
    if (!change->status && !is_ours(change))
        error_set(job_error(job), "A branch is a remote of its checkout: rename one of the two.",
                  "%s already has a remote named %s", change->repo->checkout, change->name);
}

ROUTINE(remote_check_name_steps, struct remote_change,
        .steps = {{NULL, read_url}, {NULL, refuse_other_remote}}, .owns = {FIELD(output)});

void remote_check_name(struct job *job, const struct branch_repo *repo, const char *name)
{
    if (repo->checkout)
        remote_check_name_steps(job, (struct remote_change){.repo = repo, .name = name});
}

/* Not `git remote remove`, which would delete the fetched refs too. */
static void remove_section(struct job *job, struct remote_change *change)
{
    enum { TRIES = 20 };
    if (change->tries && !change->status)
        return;
    AUTO_FREE char *section = mem_printf("remote.%s", change->name);
    change->status = 0;
    in_checkout(job, change, LIST("config", "--local", "--remove-section", section),
                ++change->tries < TRIES ? &change->status : NULL);
    job_repeat(job);
}

ROUTINE(remote_remove_steps, struct remote_change,
        .steps = {{NULL, read_url}, {NULL, check_url}, {NULL, remove_section}},
        .owns = {FIELD(output)});

void remote_remove_all(struct job *job, struct branch *branch)
{
    EACH (repo, branch->repos, branch->repo_count)
        if (repo->checkout)
            remote_remove_steps(
                job, (struct remote_change){branch->core, branch->id, repo, branch->name});
}

static void list_refs_to_move(struct job *job, struct remote_change *change)
{
    AUTO_FREE char *format =
        mem_printf("--format=create refs/remotes/%s/%%(refname:lstrip=3) %%(objectname)%%0a"
                   "delete %%(refname)",
                   change->new_name);
    AUTO_FREE char *prefix = mem_printf("refs/remotes/%s/", change->name);
    in_checkout(job, change, LIST("for-each-ref", format, prefix), NULL);
}

static void move_refs(struct job *job, struct remote_change *change)
{
    git_in_checkout(job, change->repo->checkout,
                    (struct git_call){LIST("update-ref", "--no-deref", "--stdin"),
                                      .input = buf_text(&change->output)},
                    (struct job_capture){"cannot move the fetched refs"});
}

ROUTINE(remote_rename_steps, struct remote_change,
        .steps = {{NULL, read_url},
                  {NULL, check_url},
                  {NULL, remove_section},
                  {NULL, list_refs_to_move},
                  {NULL, move_refs}},
        .owns = {FIELD(output)});

void remote_rename(struct job *job, struct branch *branch, const struct branch_repo *repo,
                   const char *old_name)
{
    if (!repo->checkout || !file_exists(repo->checkout))
        return;
    remote_add(job, branch, repo);
    remote_rename_steps(job, (struct remote_change){branch->core, branch->id, repo, old_name,
                                                    .new_name = branch->name});
}

static bool is_shared(struct core *core, const struct branch_repo *repo)
{
    const struct branch *branch;
    for (size_t i = 0; (branch = trash_or_live_at(core, i)); i++)
        EACH (other, branch->repos, branch->repo_count)
            if (text_equal(other->store, repo->store) && !text_equal(other->key, repo->key))
                return true;
    return core->unreadable_ids.count || archive_uses_store(core, repo->store);
}

/* Renamed first, so that a branch made meanwhile starts a new one. */
static void remove_store(struct job *job, const struct core *core, const char *store)
{
    AUTO_FREE char *path = mem_printf("%s/repos/%s", core->paths->data, store);
    AUTO_FREE char *renamed = mem_printf("%s.removed-%d", path, job_info(job)->id);
    if (rename(path, renamed) == 0)
        job_spawn(job, &(struct proc_spec){LIST("rm", "-rf", renamed)},
                  (struct job_capture){"cannot remove the host's copy of the repository"});
}

static void list_own_refs(struct job *job, struct remote_change *change)
{
    if (!is_shared(change->core, change->repo)) {
        remove_store(job, change->core, change->repo->store);
        job_return(job);
        return;
    }
    AUTO_FREE char *ours = git_ref(change->repo, "");
    AUTO_FREE char *theirs = mem_printf("refs/namespaces/%s/", change->repo->key);
    AUTO_FREE char *turns = git_turn_ref(change->repo, "");
    git_in_store(
        job, change->core, change->repo,
        (struct git_call){LIST("for-each-ref", "--format=delete %(refname)", ours, theirs, turns)},
        (struct job_capture){"cannot list the branch's refs", &change->output});
}

static void delete_own_refs(struct job *job, struct remote_change *change)
{
    git_in_store(
        job, change->core, change->repo,
        (struct git_call){LIST("update-ref", "--stdin"), .input = buf_text(&change->output)},
        (struct job_capture){"cannot remove the branch's refs"});
}

ROUTINE(remote_forget_refs_steps, struct remote_change,
        .steps = {{NULL, list_own_refs}, {NULL, delete_own_refs}}, .owns = {FIELD(output)});

void remote_forget_refs(struct job *job, struct core *core, const struct branch_repo *repo)
{
    remote_forget_refs_steps(job, (struct remote_change){core, .repo = repo});
}

void remote_forget_store(struct job *job, struct branch *branch)
{
    EACH (repo, branch->repos, branch->repo_count)
        remote_forget_refs(job, branch->core, repo);
    AUTO_FREE char *folder = mem_printf("%s/repos", branch->core->paths->data);
    AUTO_FREE char *prefix = mem_printf("%s-url-", branch->id);
    AUTO_STRV struct strv stores = file_names(folder);
    EACH (store, stores.items, stores.count)
        if (text_starts(*store, prefix))
            remove_store(job, branch->core, *store);
}
