#include "review/submodule.h"

#include "base/text.h"
#include "branch/record.h"
#include "review/git.h"
#include "review/remote.h"

CODEC(submodule, BYTES(path), BYTES(checkout), FIELD(base));
CODEC(submodules, ARRAY(submodules, count, submodule));

const struct setting submodules_setting = {"submodules", submodules_codec, SETTING_INHERITED,
                                           .bare = true};

struct submodules *submodules_of(const struct branch *branch)
{
    return setting_get(branch, &submodules_setting);
}

const struct submodule *submodule_at(const struct branch *branch, const char *path)
{
    EACH (submodule, submodules_of(branch)->submodules, submodules_of(branch)->count)
        if (text_equal(submodule->path, path))
            return submodule;
    return NULL;
}

bool submodule_is_adopted(const struct branch *branch, const char *path)
{
    EACH (repo, branch->repos, branch->repo_count)
        if (text_equal(repo->path, path))
            return true;
    return false;
}

void submodule_forget_work(struct job *job, const struct core *core, const struct branch_repo *repo)
{
    AUTO_FREE char *commands =
        mem_printf("update refs/coppice/%s/state %s\nupdate refs/namespaces/%s/HEAD %s\n",
                   repo->key, repo->base, repo->key, repo->base);
    git_in_store(job, core, repo,
                 (struct git_call){LIST("update-ref", "--stdin"), .input = commands},
                 (struct job_capture){"cannot note that a submodule is gone"});
}

char *submodules_setting_for_guest(const struct branch *branch)
{
    struct buf text = {0};
    buf_add_text(&text, "SUBMODULES=");
    EACH (submodule, submodules_of(branch)->submodules, submodules_of(branch)->count)
        buf_printf(&text, "%s %s\n", submodule->base, submodule->path);
    return buf_take(&text);
}

struct adoption {
    struct branch *branch;
    const struct submodule *submodule;
    struct branch_repo repo;
    bool listed;
};

static void check_remote(struct job *job, struct adoption *adoption)
{
    const struct submodule *submodule = adoption->submodule;
    adoption->repo =
        git_next_repo(adoption->branch, submodule->path, submodule->checkout, submodule->base);
    remote_check_name(job, &adoption->repo, adoption->branch->name);
}

static void copy_history(struct job *job, struct adoption *adoption)
{
    const struct branch_repo *repo = &adoption->repo;
    if (git_make_store(adoption->branch->core, repo, git_format_of(repo->base), job_error(job)))
        git_run_range(job, adoption->branch->core, repo, LIST("keep", repo->base, "base"),
                      (struct job_capture){"cannot copy the submodule's history"});
}

/* So that it can be read even if the look that follows fails. */
static void begin_at_base(struct job *job, struct adoption *adoption)
{
    submodule_forget_work(job, adoption->branch->core, &adoption->repo);
}

static void list_repo(struct job *job, struct adoption *adoption)
{
    struct branch *branch = adoption->branch;
    ARRAY_PUSH(branch->repos, branch->repo_count) = branch_repo_copy(&adoption->repo);
    adoption->listed = true;
    if (branch_save_in(job, branch))
        remote_add(job, branch, &adoption->repo);
}

static void forget(struct job *job, struct adoption *adoption)
{
    if (!adoption->listed)
        remote_forget_refs(job, adoption->branch->core, &adoption->repo);
}

ROUTINE(
    adoption_steps, struct adoption,
    .steps = {{NULL, check_remote}, {NULL, copy_history}, {NULL, begin_at_base}, {NULL, list_repo}},
    .undo = {{NULL, forget}}, .owns = {STRUCT(repo, branch_repo)});

void submodule_adopt(struct job *job, struct branch *branch, const struct submodule *submodule)
{
    adoption_steps(job, (struct adoption){branch, submodule});
}

struct comparison {
    struct branch *branch;
    const struct submodule *submodule;
    struct buf head;
    int status;
};

static void read_head(struct job *job, struct comparison *comparison)
{
    git_in_checkout(
        job, comparison->submodule->checkout,
        (struct git_call){LIST("--git-dir", ".git", "rev-parse", "--verify", "HEAD")},
        (struct job_capture){"cannot read a submodule", &comparison->head, &comparison->status});
}

static void adopt_if_moved(struct job *job, struct comparison *comparison)
{
    if (!comparison->status &&
        !text_starts(buf_text(&comparison->head), comparison->submodule->base))
        submodule_adopt(job, comparison->branch, comparison->submodule);
}

ROUTINE(comparison_steps, struct comparison, .steps = {{NULL, read_head}, {NULL, adopt_if_moved}},
        .owns = {FIELD(head)});

void submodules_adopt_moved(struct job *job, struct branch *branch)
{
    EACH (submodule, submodules_of(branch)->submodules, submodules_of(branch)->count)
        if (!submodule_is_adopted(branch, submodule->path))
            comparison_steps(job, (struct comparison){branch, submodule});
}

const struct branch_repo *submodule_parent(const struct branch_repo *repo,
                                           const struct branch_repo *all, size_t count)
{
    const struct branch_repo *parent = NULL;
    EACH (other, all, count)
        if (other != repo && repo->checkout && other->checkout &&
            paths_within(repo->path, other->path) &&
            paths_within(repo->checkout, other->checkout) &&
            (!parent || strlen(other->path) > strlen(parent->path)))
            parent = other;
    return parent;
}
