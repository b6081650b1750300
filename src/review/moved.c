#include "review/moved.h"

#include "base/file.h"
#include "base/text.h"
#include "branch/record.h"
#include "review/git.h"
#include "review/remote.h"
#include "review/submodule.h"

struct pairing {
    struct core *core;
    char *folder;
    struct branch *branch;
    struct buf top, url;
    int status;
};

static bool has_lost_checkout(const struct branch_repo *repo)
{
    AUTO_FREE char *git = repo->checkout ? mem_printf("%s/.git", repo->checkout) : NULL;
    return git && !file_exists(git);
}

static void read_folder(struct job *job, struct pairing *pairing)
{
    AUTO_FREE char *key = mem_printf("remote.%s.url", pairing->branch->name);
    git_in_checkout(
        job, pairing->folder, (struct git_call){LIST("rev-parse", "--show-toplevel")},
        (struct job_capture){"cannot read the checkout", &pairing->top, &pairing->status});
    git_in_checkout(
        job, pairing->folder, (struct git_call){LIST("config", "--local", key)},
        (struct job_capture){"cannot read the checkout", &pairing->url, &pairing->status});
}

static void move_path(char **path, const char *from, const char *to)
{
    AUTO_FREE char *moved =
        *path && paths_within(*path, from) ? mem_printf("%s%s", to, *path + strlen(from)) : NULL;
    if (moved)
        mem_replace(path, moved);
}

static void pair(struct job *job, struct pairing *pairing)
{
    struct branch *branch = pairing->branch;
    buf_trim_end(&pairing->url);
    buf_truncate(&pairing->top, pairing->top.length - (pairing->top.length > 0));
    EACH (lost, branch->repos, branch->repo_count) {
        AUTO_FREE char *url = remote_url(branch->name, lost->path);
        if (!pairing->top.length || !has_lost_checkout(lost) || !text_equal(url, pairing->url.data))
            continue;
        AUTO_FREE char *old = mem_strdup(lost->checkout);
        EACH (repo, branch->repos, branch->repo_count)
            move_path(&repo->checkout, old, pairing->top.data);
        EACH (submodule, submodules_of(branch)->submodules, submodules_of(branch)->count)
            move_path(&submodule->checkout, old, pairing->top.data);
        job_note(job, "the checkout of %s has moved from %s to here", branch->name, old);
        branch_save_in(job, branch);
        core_changed(branch->core);
    }
}

ROUTINE(pair_steps, struct pairing, .steps = {{NULL, read_folder}, {NULL, pair}},
        .owns = {FIELD(folder), FIELD(top), FIELD(url)});

static void pair_each(struct job *job, struct pairing *all)
{
    EACH (branch, all->core->branches, all->core->branch_count) {
        bool lost = false;
        EACH (repo, (*branch)->repos, (*branch)->repo_count)
            lost |= has_lost_checkout(repo);
        if (lost && !(*branch)->activity)
            pair_steps(job_child(job, (struct child_job){(*branch)->id}),
                       (struct pairing){all->core, mem_strdup(all->folder), *branch});
    }
}

ROUTINE(pair_all_steps, struct pairing, .steps = {{NULL, pair_each}}, .owns = {FIELD(folder)});

struct job *moved_pair_again(struct core *core, const char *folder)
{
    struct job *job = job_new(core->jobs, NULL, NULL, NULL);
    pair_all_steps(job, (struct pairing){core, mem_strdup(text_or(folder, "/"))});
    return job;
}
