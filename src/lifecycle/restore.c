#include "lifecycle/restore.h"

#include "base/file.h"
#include "base/saver.h"
#include "base/text.h"
#include "branch/power.h"
#include "branch/record.h"
#include "branch/trash.h"
#include "review/archive.h"
#include "review/remote.h"
#include "review/work.h"
#include "server/feature.h"

struct restoration {
    struct work work; /* a copy, since the trash may drop the branch until it is taken out */
    char *name, *saved;
    bool start;
    bool last_of_its_name; /* so what the checkout has fetched under that name is its own */
    struct branch *branch; /* once it is alive */
    struct error failure;
};

static void free_restoration(struct restoration *restoration)
{
    work_free(&restoration->work);
    free(restoration->name);
    free(restoration->saved);
    error_clear(&restoration->failure);
}

static bool has_checkout(const struct branch_repo *repo)
{
    return repo->checkout && file_exists(repo->checkout);
}

static bool is_available(const struct core *core, const char *name, struct error *error)
{
    if (!branch_check_name(name, error))
        return error_prefix(error, "choose a name with --as");
    return !branch_by_name(core, name, NULL) || error_set(error, "Choose another name with --as.",
                                                          "a branch named %s already exists", name);
}

static void check_remotes(struct job *job, struct restoration *restoration)
{
    EACH (repo, restoration->work.repos, restoration->work.repo_count)
        if (has_checkout(repo))
            remote_check_name(job, repo, restoration->name);
}

static void take_out(struct job *job, struct restoration *restoration)
{
    struct branch *branch = trash_find(restoration->work.core, restoration->work.id);
    if (!branch) {
        error_set(job_error(job), "`coppice list --saved` shows what can be restored.",
                  "%s is no longer in the trash", restoration->work.name);
        return;
    }
    if (!is_available(branch->core, restoration->name, job_error(job)))
        return;
    features_restoring_branch(branch, restoration->name);
    if (!trash_revive(branch, restoration->name, job_error(job)))
        return;
    saver_await(branch->core->saver, job);
    restoration->branch = branch;
    branch_refresh(branch);
}

static void add_remotes(struct job *job, struct restoration *restoration)
{
    struct branch *branch = restoration->branch;
    EACH (repo, branch->repos, branch->repo_count) {
        if (has_checkout(repo))
            (restoration->last_of_its_name ? remote_put_back : remote_add)(job, branch, repo);
        else if (repo->checkout)
            job_note(job, "its checkout, %s, is gone", repo->checkout);
    }
    archive_remove(job, branch->core, restoration->saved);
}

static void power_up(struct job *job, struct restoration *restoration)
{
    *power_keeps_tmp(restoration->branch) = !branch_is_running(restoration->branch);
    branch_save_in(job, restoration->branch);
    if (restoration->start)
        power_start(job, restoration->branch);
}

/* The branch is back by now, so what fails from here on is only worth a note. */
static struct job *attempt(struct job *job, struct restoration *restoration)
{
    return job_child(job, (struct child_job){.failure = &restoration->failure});
}

SUBROUTINE(add_remotes_steps, struct restoration, .steps = {{NULL, add_remotes}});
SUBROUTINE(power_up_steps, struct restoration, .steps = {{NULL, power_up}});

static void try_remotes(struct job *job, struct restoration *restoration)
{
    struct job *child = attempt(job, restoration);
    add_remotes_steps(child, restoration);
    job_commit(child);
}

static void try_start(struct job *job, struct restoration *restoration)
{
    power_up_steps(attempt(job, restoration), restoration);
}

static void note_failure(struct job *job, struct restoration *restoration)
{
    if (restoration->failure.message)
        job_note(job, "%s is back, but: %s", restoration->name, restoration->failure.message);
    error_clear(&restoration->failure);
}

static void describe(struct job *job, struct restoration *restoration)
{
    job_result(job, "branch", branch_describe(restoration->branch));
}

ROUTINE(restore_start_steps, struct restoration,
        .steps = {{NULL, check_remotes},
                  {NULL, take_out},
                  {NULL, try_remotes},
                  {NULL, note_failure},
                  {"Starting", try_start},
                  {NULL, note_failure},
                  {NULL, describe}},
        .free_state = free_restoration);

struct job *restore_start(struct core *core, const struct restore_request *args,
                          struct error *error)
{
    const char *given = text_or(args->branch, ""), *name = text_or(args->as, given);
    const struct branch *branch = archive_find_trashed(core, given, args->as != NULL, error);
    if (!branch || !is_available(core, name, error))
        return NULL;
    AUTO_FREE char *listed = archive_name_of(branch);
    AUTO_FREE char *title = mem_printf("restore %s", given);
    struct job *job = job_new(core->jobs, branch->id, name, title);
    struct restoration *restoration = restore_start_steps(job, (struct restoration){0});
    work_from_branch(&restoration->work, branch);
    restoration->name = mem_strdup(name);
    restoration->saved = mem_strdup(branch->trashed->saved);
    restoration->start = branch->trashed->was_running && !args->no_start;
    restoration->last_of_its_name = !branch->trashed->rolled_back &&
                                    text_equal(listed, branch->name) &&
                                    text_equal(restoration->name, branch->name);
    return job;
}
