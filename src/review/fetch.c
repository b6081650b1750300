#include "review/fetch.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "review/git.h"
#include "review/remote.h"
#include "review/sync.h"
#include "review/work.h"

#include <inttypes.h>

struct fetch {
    struct work work;
    size_t next; /* the index of a repository */
    struct buf output;
    struct branch_repo served;
};

static void free_fetch(struct fetch *fetch)
{
    work_free(&fetch->work);
    buf_free(&fetch->output);
    branch_repo_free(&fetch->served);
}

static void look(struct job *job, struct fetch *fetch)
{
    work_open(job, &fetch->work, &(struct sync_options){.large = true});
}

static void fetch_repo(struct job *job, struct fetch *fetch)
{
    const struct branch_repo *repo = &fetch->work.repos[fetch->next];
    if (!file_exists(repo->checkout)) {
        error_set(job_error(job), "From another checkout, run `git fetch` on the branch's URL.",
                  "the checkout %s is gone", repo->checkout);
        return;
    }
    AUTO_FREE char *store = git_store_path(fetch->work.core, repo);
    AUTO_FREE char *heads = git_heads(repo);
    AUTO_FREE char *refspec = mem_printf("+%s*:refs/remotes/%s/*", heads, fetch->work.name);
    git_in_checkout(
        job, repo->checkout,
        (struct git_call){LIST("-c", "protocol.file.allow=always", "-c", "fetch.pruneTags=false",
                               "fetch", "-q", "--no-tags", "--prune", "--no-write-fetch-head",
                               "--no-recurse-submodules", store, refspec)},
        (struct job_capture){"cannot fetch into the checkout"});
}

static void give_lfs(struct job *job, struct fetch *fetch)
{
    git_run_range(job, fetch->work.core, &fetch->work.repos[fetch->next], LIST("give-lfs"),
                  (struct job_capture){"cannot copy LFS content to the checkout"});
}

static void list_fetched(struct job *job, struct fetch *fetch)
{
    AUTO_FREE char *prefix = mem_printf("refs/remotes/%s/", fetch->work.name);
    git_in_checkout(
        job, fetch->work.repos[fetch->next].checkout,
        (struct git_call){
            LIST("for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(subject)", prefix)},
        (struct job_capture){"cannot list the fetched refs", &fetch->output});
}

static void report_fetched(struct job *job, struct fetch *fetch)
{
    const struct branch_repo *repo = &fetch->work.repos[fetch->next++];
    AUTO_FREE char *safe = text_safe(buf_text(&fetch->output), TEXT_KEEP_NEWLINES);
    char *rest = safe;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *ref = strsep(&line, " ");
        const char *commit = strsep(&line, " ");
        job_result_add(job, "fetched",
                       json_pack("{ss ss? ss? so}", "ref", ref, "commit", commit, "subject", line,
                                 "checkout", record_pack_bytes(repo->checkout)));
    }
}

SUBROUTINE(fetch_next_steps, struct fetch,
           .steps = {{"Fetching into the checkout", fetch_repo},
                     {NULL, give_lfs},
                     {NULL, list_fetched},
                     {NULL, report_fetched}});

static void fetch_next(struct job *job, struct fetch *fetch)
{
    const struct work *work = &fetch->work;
    for (; fetch->next < work->repo_count && !work->repos[fetch->next].checkout; fetch->next++) {
        AUTO_FREE char *url = remote_url(work->name, work->repos[fetch->next].path);
        job_note(job, "no checkout on the host is known for %s; git can fetch from that URL", url);
    }
    if (fetch->next < work->repo_count) {
        remote_check_name(job, &work->repos[fetch->next], work->name);
        fetch_next_steps(job, fetch);
        job_repeat(job);
    }
}

static void recount(struct job *job, struct fetch *fetch)
{
    work_recount(job, &fetch->work);
}

ROUTINE(fetch_start_steps, struct fetch,
        .steps = {{NULL, look}, {NULL, fetch_next}, {NULL, recount}}, .free_state = free_fetch);

struct job *fetch_start(struct core *core, const struct fetch_request *args, struct error *error)
{
    struct work work = {0};
    if (!work_find(&work, core, args->branch, error))
        return NULL;
    AUTO_FREE char *title = mem_printf("fetch %s", work.name);
    struct job *job = job_new(core->jobs, NULL, work.name, title);
    fetch_start_steps(job, (struct fetch){work});
    job_result(job, "fetched", json_array());
    return job;
}

static void look_at_served(struct job *job, struct fetch *fetch)
{
    struct branch *branch = branch_by_id(fetch->work.core, fetch->work.id);
    struct branch_repo *repo = &fetch->served;
    for (size_t i = 0; i < branch->repo_count; i++)
        if (text_equal(branch->repos[i].path, fetch->served.path))
            repo = &branch->repos[i];
    sync_repos(job, branch, repo, 1);
}

SUBROUTINE(look_at_served_steps, struct fetch, .steps = {{NULL, look_at_served}});

static void serve(struct job *job, struct fetch *fetch)
{
    const struct work *work = &fetch->work;
    const struct branch_repo *repo = &fetch->served;
    const struct branch *branch = work->saved ? NULL : branch_by_id(work->core, work->id);
    for (size_t i = 0; i < work->repo_count; i++)
        if (text_equal(work->repos[i].path, fetch->served.path))
            repo = &work->repos[i];
    AUTO_FREE char *store = git_store_path(work->core, repo);
    job_result(job, "store", record_pack_bytes(store));
    job_result(job, "namespace", json_string(repo->key));
    if (branch) {
        struct job *look = job_child(job, (struct child_job){work->id});
        job_set_priority(look, work->id, JOB_INTERRUPTIBLE);
        look_at_served_steps(look, fetch);
    } else if (repo == &fetch->served) {
        error_set(job_error(job), NULL, "%s is gone, and %s was not saved from it", work->name,
                  repo->path);
    }
}

ROUTINE(fetch_serve_steps, struct fetch, .steps = {{NULL, serve}}, .free_state = free_fetch);

struct job *fetch_serve(struct core *core, const struct fetch_request *args, struct error *error)
{
    struct work work = {0};
    if (!work_find(&work, core, args->branch, error))
        return NULL;
    char *path = mem_strdup(text_or(args->path, ""));
    char *key = mem_printf("%s-url-%016" PRIx64, work.id, text_hash(path, strlen(path)));
    struct job *job = job_new(core->jobs, NULL, work.name, NULL);
    fetch_serve_steps(
        job, (struct fetch){
                 work, .served = {.path = path, .store = mem_printf("%s.git", key), .key = key}});
    return job;
}
