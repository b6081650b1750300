#include "lifecycle/clean.h"

#include "base/file.h"
#include "base/text.h"
#include "branch/trash.h"
#include "builder/collect.h"
#include "lifecycle/disk.h"
#include "lifecycle/purge.h"
#include "lifecycle/spare.h"
#include "review/store.h"

#include <sys/stat.h>

struct reclaimable {
    struct strv paths; /* to remove */
    size_t count;
    int64_t bytes;
    bool without_trash; /* the trash is being emptied too */
};

static void add_files(struct reclaimable *found, const char *folder, const char *suffix)
{
    AUTO_STRV struct strv names = file_names(folder);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = mem_printf("%s/%s", folder, names.items[i]);
        struct stat status;
        if (!text_ends(path, suffix) || lstat(path, &status) < 0 || !S_ISREG(status.st_mode))
            continue;
        strv_add(&found->paths, path);
        found->count++;
        found->bytes += status.st_blocks * 512;
    }
}

static void find_downloads(struct core *core, struct reclaimable *found)
{
    AUTO_FREE char *folder = mem_printf("%s/downloads", core->paths->cache);
    add_files(found, folder, "");
}

static void find_logs(struct core *core, struct reclaimable *found)
{
    AUTO_FREE char *network = mem_printf("%s/network", core->paths->state);
    add_files(found, core->paths->state, ".log.1");
    add_files(found, network, ".log.1");
}

static void find_trash(struct core *core, struct reclaimable *found)
{
    found->count = core->trash_count;
    for (size_t i = 0; i < core->trash_count; i++)
        found->bytes += trash_has_files(core->trash[i]) ? MAX(core->trash[i]->trashed->size, 0) : 0;
}

static void empty_trash(struct job *job, struct core *core)
{
    while (core->trash_count && purge_branch(core->trash[0], job_error(job)))
        continue;
}

static bool has_branch_on(const struct core *core, const char *image, bool without_trash)
{
    const struct branch *branch;
    for (size_t i = 0; (branch = trash_or_live_at(core, i)); i++)
        if (!branch->internal && !(branch->trashed && without_trash) &&
            text_equal(branch->image, image))
            return true;
    return false;
}

/* Removing a layer's folder here lets the collector remove its image. */
static void find_checkouts(struct core *core, struct reclaimable *found)
{
    AUTO_FREE char *folder = mem_printf("%s/checkouts", core->paths->data);
    AUTO_STRV struct strv images = file_names(folder);
    EACH (image, images.items, images.count) {
        if (has_branch_on(core, *image, found->without_trash))
            continue;
        int64_t size = core->local->ops->image_size(core->local, *image);
        strv_printf(&found->paths, "%s/%s/layer.json", folder, *image);
        strv_printf(&found->paths, "%s/%s", folder, *image);
        found->count++;
        found->bytes += MAX(size, 0);
    }
}

static void find_spares(struct core *core, struct reclaimable *found)
{
    found->count = spares_ready(core);
    found->bytes = spares_disk(core);
}

static const struct kind {
    const char *name, *description;
    void (*find)(struct core *core, struct reclaimable *found);
    bool used_by_jobs;
    bool holds_spares;                                  /* removing it discards the spares */
    void (*remove)(struct job *job, struct core *core); /* for what is not a path */
    /* In place of `find`, for what takes a job to measure. It sets the item's count and size. */
    void (*reclaim)(struct job *job, struct core *core, bool dry_run, json_t *item);
} kinds[] = {
    {"downloads", "files that builds fetched", find_downloads, true},
    {"checkouts", "cached copies of large checkouts that no branch uses", find_checkouts, true,
     true},
    {"spares", "machines booted ahead of time", find_spares, false, true},
    {"logs", "older parts of the logs", find_logs},
    {"reviews", "uncommitted files from earlier looks at branches", .used_by_jobs = true,
     .reclaim = store_reclaim},
    {"trash", "destroyed branches, which could then not be restored", find_trash,
     .remove = empty_trash},
};
enum { TRASH_KIND = COUNT(kinds) - 1 };

struct cleaning {
    struct core *core;
    bool chosen[COUNT(kinds)];
    bool dry_run;
    size_t next_host;
};

static const char *other_job(const struct core *core, const struct job *own)
{
    const struct job *job;
    for (size_t i = 0; (job = jobs_at(core->jobs, i)); i++)
        if (job != own && !job_info(job)->quiet && job_info(job)->status < JOB_DONE)
            return job_info(job)->title;
    return NULL;
}

static void remove_files(struct job *job, struct cleaning *cleaning)
{
    struct core *core = cleaning->core;
    const char *busy = other_job(core, job);
    json_t *items = json_array();
    job_result(job, "items", items);
    for (size_t i = 0; i < COUNT(kinds); i++) {
        struct reclaimable found = {.without_trash = cleaning->chosen[TRASH_KIND]};
        if (!cleaning->chosen[i])
            continue;
        bool left_alone = busy && kinds[i].used_by_jobs;
        if (left_alone)
            job_note(job, "%s are left alone during \"%s\"", kinds[i].name, busy);
        else if (kinds[i].find)
            kinds[i].find(core, &found);
        json_array_append_new(items,
                              cleaned_kind_write_all(&(struct cleaned_kind){
                                  kinds[i].name, found.count, found.bytes, kinds[i].description}));
        if (kinds[i].reclaim && !left_alone)
            kinds[i].reclaim(job, core, cleaning->dry_run,
                             json_array_get(items, json_array_size(items) - 1));
        if (!cleaning->dry_run && kinds[i].holds_spares && (found.count || !kinds[i].used_by_jobs))
            spares_discard(job, core);
        if (!cleaning->dry_run && kinds[i].remove)
            kinds[i].remove(job, core);
        AUTO_STRV struct strv argv = STRV_OF("rm", "-rf", "--");
        strv_extend(&argv, strv_list(&found.paths));
        if (!cleaning->dry_run && found.paths.count)
            job_spawn(job, &(struct proc_spec){strv_list(&argv)},
                      (struct job_capture){"cannot remove cached files"});
        strv_free(&found.paths);
    }
}

static void collect(struct job *job UNUSED, struct cleaning *cleaning)
{
    if (!cleaning->dry_run)
        collect_everywhere(cleaning->core);
}

/* One host at a time: a step can follow only one other job. */
static void await_deletion(struct job *job, struct cleaning *cleaning)
{
    struct core *core = cleaning->core;
    if (cleaning->dry_run || cleaning->next_host >= core->engine_count)
        return;
    job_await(job, purge_completion(core, core->engines[cleaning->next_host++]));
    job_repeat(job);
}

static void report_space(struct job *job, struct cleaning *cleaning)
{
    job_result(job, "free", json_integer(disk_free(cleaning->core)));
}

ROUTINE(clean_start_steps, struct cleaning,
        .steps = {{"Cleaning", remove_files},
                  {NULL, collect},
                  {NULL, await_deletion},
                  {NULL, report_space}});

struct job *clean_start(struct core *core, const struct clean_request *args, struct error *error)
{
    struct cleaning cleaning = {core, .dry_run = args->dry_run};
    AUTO_STRV struct strv names = strv_copy(strv_list(&args->kinds));
    for (size_t i = 0; i < COUNT(kinds); i++)
        cleaning.chosen[i] = !names.count || strv_contains(&names, kinds[i].name);
    EACH (kind, kinds, COUNT(kinds))
        while (strv_contains(&names, kind->name))
            strv_remove(&names, kind->name);
    if (names.count) {
        error_set(error, "`coppice clean --dry-run` lists the kinds.",
                  "there is nothing called \"%s\" to clean", names.items[0]);
        return NULL;
    }
    struct job *job = job_new(core->jobs, "clean", NULL, NULL);
    clean_start_steps(job, cleaning);
    return job;
}
