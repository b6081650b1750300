#include "lifecycle/rename.h"

#include "branch/record.h"
#include "review/remote.h"

struct renaming {
    struct branch *branch;
    char *name; /* the new one, and from the exchange on the old one */
};

static bool is_available(const struct renaming *renaming, struct error *error)
{
    return branch_check_name(renaming->name, error) &&
           (!branch_by_name(renaming->branch->core, renaming->name, NULL) ||
            error_set(error, "Choose another name.", "a branch named %s already exists",
                      renaming->name));
}

static void check_remotes(struct job *job, struct renaming *renaming)
{
    bool available = is_available(renaming, job_error(job));
    for (size_t i = 0; available && i < renaming->branch->repo_count; i++)
        remote_check_name(job, &renaming->branch->repos[i], renaming->name);
}

static void exchange_names(struct renaming *renaming)
{
    char *old = renaming->branch->name;
    renaming->branch->name = renaming->name;
    renaming->name = old;
}

static void take_name(struct job *job, struct renaming *renaming)
{
    struct branch *branch = renaming->branch;
    if (!is_available(renaming, job_error(job)))
        return;
    job_commit(job);
    exchange_names(renaming);
    if (!branch_save_in(job, branch)) {
        exchange_names(renaming);
        return;
    }
    branch_set_activity(branch, branch->activity); /* which tells everyone */
    EACH (repo, branch->repos, branch->repo_count)
        remote_rename(job, branch, repo, renaming->name);
}

ROUTINE(rename_branch_steps, struct renaming, .steps = {{NULL, check_remotes}, {NULL, take_name}},
        .owns = {FIELD(name)});

void rename_branch(struct job *job, struct branch *branch, const char *name)
{
    rename_branch_steps(job, (struct renaming){branch, mem_strdup(name)});
}
