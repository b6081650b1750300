#include "server/restore.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/power.h"
#include "branch/trash.h"
#include "link/run.h"
#include "review/archive.h"
#include "review/attempt.h"
#include "review/remote.h"
#include "review/visit.h"
#include "review/work.h"

struct restoration {
    struct work work; /* a copy, since the trash may drop the branch until it is taken out */
    char *name, *saved;
    bool start;
    bool last_of_its_name; /* so what the checkout has fetched under that name is its own */
    struct branch *branch; /* once it is alive */
    struct error failure;
};

static void free_restoration(void *state)
{
    struct restoration *restoration = state;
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

static void check_remotes(struct job *job, void *state)
{
    const struct restoration *restoration = state;
    for (size_t i = 0; i < restoration->work.repo_count; i++)
        if (has_checkout(&restoration->work.repos[i]))
            remote_check_name(job, &restoration->work.repos[i], restoration->name);
}

/* A task is known by its name alone, which a newer one may have taken. */
static bool has_task_been_replaced(const struct branch *branch)
{
    const char *task = record_text(json_object_get(branch->settings, "task"), "name");
    for (size_t i = 0; task && i < branch->core->branch_count; i++) {
        const struct branch *other = branch->core->branches[i];
        if (text_equal(record_text(json_object_get(other->settings, "task"), "name"), task) &&
            other->created >= (int64_t)branch->trashed->time)
            return true;
    }
    return false;
}

static void take_out(struct job *job, void *state)
{
    struct restoration *restoration = state;
    struct branch *branch = trash_find(restoration->work.core, restoration->work.id);
    if (!branch) {
        error_set(job_error(job), "`coppice list --saved` shows what can be restored.",
                  "%s is no longer in the trash", restoration->work.name);
        return;
    }
    if (!is_available(branch->core, restoration->name, job_error(job)))
        return;
    /* It is the user's now: the agent that made it over MCP cannot adopt or destroy it again. */
    json_object_del(branch->settings, "mcp");
    if (!text_equal(branch->name, restoration->name) || has_task_been_replaced(branch))
        json_object_del(branch->settings, "task");
    if (!trash_revive(branch, restoration->name, job_error(job)))
        return;
    restoration->branch = branch;
    branch_refresh(branch);
}

static void add_remotes(struct job *job, void *state)
{
    const struct restoration *restoration = state;
    struct branch *branch = restoration->branch;
    for (size_t i = 0; i < branch->repo_count; i++) {
        const struct branch_repo *repo = &branch->repos[i];
        if (has_checkout(repo))
            (restoration->last_of_its_name ? remote_put_back : remote_add)(job, branch, repo);
        else if (repo->checkout)
            job_note(job, "its checkout, %s, is gone", repo->checkout);
    }
    archive_remove(job, branch->core, restoration->saved);
}

static void begin_visit(struct job *job, void *visit)
{
    visit_begin(job, visit);
}

/*
 * A boot empties /tmp, where agents do leave work. This rule sorts before that one and differs from
 * it in its age, so systemd-tmpfiles ignores the other. Its second line removes the file again.
 */
static void write_tmp_rule(struct job *job, void *visit)
{
    link_run(job, visit_link(visit),
             &(struct command){LIST(
                 "sh", "-c", "[ ! -d \"${1%/*}\" ] || printf '%s\\n' \"$2\" \"r $1\" >\"$1\"", "sh",
                 "/etc/tmpfiles.d/00-coppice-restored.conf", "d /tmp 1777 root root 3650d")},
             (struct run_input){0}, (struct job_capture){"cannot keep /tmp from being emptied"});
}

static void end_visit(struct job *job, void *visit)
{
    visit_end(job, visit);
}

static void spare_tmp(struct job *job, struct branch *branch)
{
    static const struct step steps[] = {{NULL, begin_visit}, {NULL, write_tmp_rule}, {0}};
    static const struct step finally[] = {{NULL, end_visit}, {0}};
    static const struct routine routine = {sizeof(struct visit), steps, NULL, finally};
    if (!branch_is_running(branch))
        ((struct visit *)job_call(job, &routine))->branch = branch;
}

static void power_up(struct job *job, void *state)
{
    const struct restoration *restoration = state;
    spare_tmp(job, restoration->branch);
    if (restoration->start)
        power_start(job, restoration->branch);
}

/* The branch is back by now, so what fails from here on is only worth a note. */
static struct job *attempt(struct job *job, struct restoration *restoration,
                           void (*run)(struct job *, void *))
{
    return attempt_start(job, restoration->work.core->jobs,
                         (struct attempt){run, restoration, .failure = &restoration->failure});
}

static void try_remotes(struct job *job, void *state)
{
    job_commit(attempt(job, state, add_remotes));
}

static void try_start(struct job *job, void *state)
{
    attempt(job, state, power_up);
}

static void note_failure(struct job *job, void *state)
{
    struct restoration *restoration = state;
    if (restoration->failure.message)
        job_note(job, "%s is back, but: %s", restoration->name, restoration->failure.message);
    error_clear(&restoration->failure);
}

static void describe(struct job *job, void *state)
{
    job_result(job, "branch", branch_describe(((struct restoration *)state)->branch));
}

struct job *restore_start(struct core *core, const json_t *args, struct error *error)
{
    static const struct step steps[] = {
        {NULL, check_remotes},   {NULL, take_out},     {NULL, try_remotes}, {NULL, note_failure},
        {"Starting", try_start}, {NULL, note_failure}, {NULL, describe},    {0}};
    static const struct routine routine = {sizeof(struct restoration), steps,
                                           .free_state = free_restoration};
    const char *asked = record_text_or(args, "branch", ""), *as = record_text(args, "as");
    const struct branch *branch = archive_find_trashed(core, asked, as != NULL, error);
    if (!branch || !is_available(core, as ? as : asked, error))
        return NULL;
    AUTO_FREE char *listed = archive_name_of(branch);
    AUTO_FREE char *title = mem_printf("restore %s", asked);
    struct job *job = job_new(core->jobs, branch->id, as ? as : asked, title);
    struct restoration *restoration = job_call(job, &routine);
    work_from_branch(&restoration->work, branch);
    restoration->name = mem_strdup(as ? as : asked);
    restoration->saved = mem_strdup(branch->trashed->saved);
    restoration->start = branch->trashed->was_running && !record_bool(args, "no_start");
    restoration->last_of_its_name = !branch->trashed->rolled_back &&
                                    text_equal(listed, branch->name) &&
                                    text_equal(restoration->name, branch->name);
    return job;
}
