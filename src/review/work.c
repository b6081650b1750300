#include "review/work.h"

#include "base/text.h"
#include "review/archive.h"
#include "review/count.h"
#include "review/git.h"

void work_free(struct work *work)
{
    for (size_t i = 0; i < work->repo_count; i++) {
        branch_repo_free(&work->repos[i]);
        if (work->tips)
            buf_free(&work->tips[i].listing);
    }
    free(work->repos);
    free(work->tips);
    free(work->id);
    free(work->name);
    *work = (struct work){0};
}

void work_from_branch(struct work *work, const struct branch *branch)
{
    work_free(work);
    *work = (struct work){branch->core, mem_strdup(branch->id), mem_strdup(branch->name)};
    EACH (repo, branch->repos, branch->repo_count)
        ARRAY_PUSH(work->repos, work->repo_count) = branch_repo_copy(repo);
}

bool work_find(struct work *work, struct core *core, const char *name, struct error *error)
{
    const struct branch *branch = branch_by_name(core, name, NULL);
    if (branch)
        work_from_branch(work, branch);
    return branch || archive_find(work, core, name) || branch_by_name(core, name, error);
}

struct branch *work_live_branch(const struct work *work)
{
    return work->saved || !work->id ? NULL : branch_by_id(work->core, work->id);
}

struct work_opening {
    struct work *work;
    bool look;
    struct sync_options options;
    struct branch *branch;
};

static void run_look(struct job *job, struct work_opening *opening)
{
    sync_branch_with(job, opening->branch, opening->options);
}

SUBROUTINE(run_look_steps, struct work_opening, .steps = {{NULL, run_look}});

static void look_if_alive(struct job *job, struct work_opening *opening)
{
    struct branch *branch = opening->branch = work_live_branch(opening->work);
    if (!branch || !opening->look)
        return;
    branch_preempt(branch, JOB_BACKGROUND, "the branch is needed");
    struct job *look = job_child(job, (struct child_job){branch->id});
    job_set_priority(look, branch->id, JOB_INTERRUPTIBLE);
    run_look_steps(look, opening);
}

static void list_tips(struct job *job, struct work_opening *opening)
{
    struct work *work = opening->work;
    const struct branch *branch = work_live_branch(work);
    for (size_t i = 0; branch && opening->look && i < count_summary(branch)->left_out.count; i++)
        job_note(job, "left out, as git cannot capture it: %s",
                 count_summary(branch)->left_out.items[i]);
    if (branch)
        work_from_branch(work, branch);
    if (!work->repo_count) {
        error_set(job_error(job), "Make branches from inside a git checkout, or with --repo DIR.",
                  "%s has no repository", work->name);
        return;
    }
    work->tips = mem_alloc(work->repo_count * sizeof *work->tips);
    for (size_t i = 0; i < work->repo_count; i++) {
        AUTO_FREE char *ours = git_ref(&work->repos[i], "");
        AUTO_FREE char *head = mem_printf("refs/namespaces/%s/HEAD", work->repos[i].key);
        git_in_store(job, work->core, &work->repos[i],
                     (struct git_call){LIST("for-each-ref",
                                            "--format=%(objectname) %(refname:lstrip=3) %(parent)",
                                            ours, head)},
                     (struct job_capture){"cannot read the host's copy of the work",
                                          &work->tips[i].listing});
    }
}

static void read_tips(struct job *job, struct work_opening *opening)
{
    struct work *work = opening->work;
    for (size_t i = 0; i < work->repo_count; i++) {
        struct work_tips *tips = &work->tips[i];
        char **slots[] = {&tips->state, &tips->head, &tips->shown, &tips->seen};
        static const char *const names[] = {"state", "HEAD", "shown", "seen"};
        char *rest = tips->listing.data;
        for (char *line; (line = strsep(&rest, "\n"));) {
            char *id = strsep(&line, " "), *name = strsep(&line, " ");
            tips->rolled_back |= text_equal(name, "rolled-back");
            tips->has_accepts |= text_equal(name, "taken");
            tips->renumbered |= text_equal(name, "renumbered");
            if (text_equal(name, "shown-range")) { /* which is listed after "shown" */
                tips->shown = strsep(&line, " ");
                tips->shown_from = line ? line : tips->shown;
            }
            for (size_t k = 0; k < COUNT(names); k++)
                if (text_equal(name, names[k]))
                    *slots[k] = id;
        }
        if (!tips->state || !tips->head || !work->repos[i].base)
            error_set(job_error(job), NULL, "the host has no copy of %s from %s",
                      work->repos[i].path, work->name);
    }
}

ROUTINE(work_open_steps, struct work_opening,
        .steps = {{"Capturing the work", look_if_alive}, {NULL, list_tips}, {NULL, read_tips}});

void work_open(struct job *job, struct work *work, const struct sync_options *look)
{
    struct work_opening opening = {work, look != NULL, look ? *look : (struct sync_options){0}};
    opening.options.add_notes = true;
    work_open_steps(job, opening);
}

SUBROUTINE(work_recount_steps, struct branch, .steps = {{NULL, count_work}});

void work_recount(struct job *job, const struct work *work)
{
    struct branch *branch = work_live_branch(work);
    if (!branch)
        return;
    bool free_now = !jobs_unfinished(work->core->jobs, branch->id);
    struct job *count = branch_job(branch, NULL);
    work_recount_steps(count, branch);
    if (job && free_now)
        job_await(job, count);
    else
        job_set_priority(count, branch->id, JOB_BACKGROUND);
}

bool work_repo_is(const struct branch_repo *repo, const char *name)
{
    return !name || text_equal(repo->path, name) || text_equal(basename(repo->path), name);
}

bool work_has_repo(const struct work *work, const char *name, struct error *error)
{
    AUTO_STRV struct strv names = {0};
    EACH (repo, work->repos, work->repo_count) {
        if (work_repo_is(repo, name))
            return true;
        strv_add(&names, basename(repo->path));
    }
    if (!name)
        return error_set(error, NULL, "%s has no repository", work->name);
    AUTO_FREE char *list = strv_join(&names, ", ");
    AUTO_FREE char *remedy = mem_printf("It has: %s.", list);
    return error_set(error, remedy, "%s has no repository named %s", work->name, name);
}
