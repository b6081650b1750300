#include "review/store.h"

#include "base/asset.h"
#include "base/file.h"
#include "review/git.h"

enum { PACK_FILE_LIMIT = 100 };

/* A copy of the name, since the store can be removed with its last branch during the job. */
struct store_gc {
    struct core *core;
    struct branch_repo store;
};

static void collect_garbage(struct job *job, struct store_gc *gc)
{
    AUTO_FREE char *store = git_store_path(gc->core, &gc->store);
    job_spawn(job,
              &(struct proc_spec){LIST("sh", "-c", asset_text("src/review/gc.sh"), "gc", store)},
              (struct job_capture){"cannot pack the host's copy of a repository"});
}

ROUTINE(gc_steps, struct store_gc, .steps = {{NULL, collect_garbage}},
        .owns = {STRUCT(store, branch_repo)});

void store_gc_if_due(struct core *core, const struct branch_repo *repo)
{
    AUTO_FREE char *store = git_store_path(core, repo);
    AUTO_FREE char *packs = mem_printf("%s/objects/pack", store);
    AUTO_STRV struct strv names = file_names(packs);
    if (names.count > PACK_FILE_LIMIT && !jobs_unfinished(core->jobs, store))
        gc_steps(job_new(core->jobs, store, NULL, NULL),
                 (struct store_gc){core, {.store = mem_strdup(repo->store)}});
}

struct store_cleaning {
    struct core *core;
    bool dry_run;
    json_t *item;
    struct buf sizes;
};

static void reclaim(struct job *job, struct store_cleaning *clean)
{
    AUTO_FREE char *folder = mem_printf("%s/repos", clean->core->paths->data);
    job_spawn(
        job,
        &(struct proc_spec){LIST("sh", "-c", asset_text("src/review/reclaim.sh"), "reclaim",
                                 clean->dry_run ? "measure" : "remove", folder)},
        (struct job_capture){"cannot clean the host's copies of repositories", &clean->sizes});
}

static void add_up(struct job *job UNUSED, struct store_cleaning *clean)
{
    AUTO_STRV struct strv sizes = strv_pieces(buf_text(&clean->sizes), "\n");
    json_int_t total = 0;
    for (size_t i = 0; i < sizes.count; i++)
        total += strtoll(sizes.items[i], NULL, 10);
    json_object_update_new(clean->item,
                           json_pack("{sI sI}", "count", (json_int_t)sizes.count, "size", total));
}

ROUTINE(store_reclaim_steps, struct store_cleaning, .steps = {{NULL, reclaim}, {NULL, add_up}},
        .owns = {FIELD(sizes)});

void store_reclaim(struct job *job, struct core *core, bool dry_run, json_t *item)
{
    store_reclaim_steps(job, (struct store_cleaning){core, dry_run, item});
}
