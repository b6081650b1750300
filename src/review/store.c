#include "review/store.h"

#include "base/asset.h"
#include "base/file.h"
#include "review/git.h"

enum { PACK_FILE_LIMIT = 100 };

/* For the length of one job, since the store can go with its last branch. */
struct tidying {
    struct core *core;
    struct branch_repo store;
};

static void collect_garbage(struct job *job, struct tidying *tidying)
{
    git_in_store(job, tidying->core, &tidying->store,
                 (struct git_call){LIST("gc", "-q", "--prune=1.hour.ago", "--cruft")},
                 (struct job_capture){"cannot pack the host's copy of a repository"});
}

static void free_tidying(struct tidying *tidying)
{
    branch_repo_free(&tidying->store);
}

ROUTINE(store_tidy_steps, struct tidying, .steps = {{NULL, collect_garbage}},
        .free_state = free_tidying);

void store_tidy(struct core *core, const struct branch_repo *repo)
{
    AUTO_FREE char *store = git_store_path(core, repo);
    AUTO_FREE char *packs = mem_printf("%s/objects/pack", store);
    AUTO_STRV struct strv names = {0};
    file_list(packs, &names);
    if (names.count > PACK_FILE_LIMIT && !jobs_unfinished(core->jobs, store))
        store_tidy_steps(job_new(core->jobs, store, NULL, NULL),
                         (struct tidying){core, {.store = mem_strdup(repo->store)}});
}

struct reclaiming {
    struct core *core;
    bool dry_run;
    json_t *item;
    struct buf sizes;
};

static void reclaim(struct job *job, struct reclaiming *reclaiming)
{
    AUTO_FREE char *folder = mem_printf("%s/repos", reclaiming->core->paths->data);
    job_spawn(
        job,
        &(struct proc_spec){LIST("sh", "-c", asset_text("src/review/reclaim.sh"), "reclaim",
                                 reclaiming->dry_run ? "measure" : "remove", folder)},
        (struct job_capture){"cannot clean the host's copies of repositories", &reclaiming->sizes});
}

static void add_up(struct job *job UNUSED, struct reclaiming *reclaiming)
{
    AUTO_STRV struct strv sizes = {0};
    strv_split(&sizes, buf_text(&reclaiming->sizes), "\n");
    json_int_t total = 0;
    for (size_t i = 0; i < sizes.count; i++)
        total += strtoll(sizes.items[i], NULL, 10);
    json_object_update_new(reclaiming->item,
                           json_pack("{sI sI}", "count", (json_int_t)sizes.count, "size", total));
}

static void free_reclaiming(struct reclaiming *reclaiming)
{
    buf_free(&reclaiming->sizes);
}

ROUTINE(store_reclaim_steps, struct reclaiming, .steps = {{NULL, reclaim}, {NULL, add_up}},
        .free_state = free_reclaiming);

void store_reclaim(struct job *job, struct core *core, bool dry_run, json_t *item)
{
    store_reclaim_steps(job, (struct reclaiming){core, dry_run, item});
}
