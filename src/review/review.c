#include "review/review.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "review/git.h"
#include "review/sync.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

struct review {
    struct branch *branch;
    size_t next; /* repository */
    bool stat;
    char *file;
    struct buf output;
    struct branch_repo other; /* one that the branch has no record of */
};

static void free_review(void *state)
{
    struct review *review = state;
    free(review->file);
    buf_free(&review->output);
    branch_repo_free(&review->other);
}

static void look(struct job *job, void *state)
{
    struct branch *branch = ((struct review *)state)->branch;
    if (branch->repo_count)
        sync_branch(job, branch);
    else
        error_set(job_error(job), "Make branches from inside a git checkout, or with --repo DIR.",
                  "%s has no repository", branch->name);
}

static void note_left_out(struct job *job, void *state)
{
    const json_t *paths = json_object_get(((struct review *)state)->branch->work, "left_out");
    for (size_t i = 0; i < json_array_size(paths); i++)
        job_note(job, "left out, as git cannot capture it: %s",
                 json_string_value(json_array_get(paths, i)));
}

static void write_next_diff(struct job *job, void *state)
{
    struct review *review = state;
    struct branch *branch = review->branch;
    if (review->next == branch->repo_count) {
        job_result(job, "file", record_pack_bytes(review->file));
        return;
    }
    const struct branch_repo *repo = &branch->repos[review->next++];
    AUTO_FD int fd = open(review->file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_errno(job_error(job), "cannot write %s", review->file);
        return;
    }
    AUTO_FREE char *now = git_ref(repo, "state");
    AUTO_STRV struct strv args = {0};
    STRV_ADD(&args, "-c", "core.quotePath=false", "diff", "--no-ext-diff", "--no-textconv", "-M",
             review->stat ? "--stat=100" : "--patch");
    if (branch->repo_count > 1) {
        strv_printf(&args, "--src-prefix=a/%s/", basename(repo->path));
        strv_printf(&args, "--dst-prefix=b/%s/", basename(repo->path));
    }
    STRV_ADD(&args, repo->base, now);
    git_in_store(job, branch->core, repo, (struct git_call){strv_list(&args), .stdout_fd = fd},
                 (struct job_capture){"cannot compare the work"});
    job_repeat(job);
}

static void remove_diff(struct job *job UNUSED, void *state)
{
    unlink(((struct review *)state)->file);
}

void review_diff(struct job *job, struct branch *branch, bool stat)
{
    static const struct step steps[] = {
        {NULL, look}, {NULL, note_left_out}, {NULL, write_next_diff}, {0}};
    static const struct step undo[] = {{NULL, remove_diff}, {0}};
    static const struct routine routine = {sizeof(struct review), steps, undo, NULL, free_review};
    AUTO_FREE char *id = record_new_id();
    *(struct review *)job_call(job, &routine) =
        (struct review){branch, .stat = stat,
                        .file = mem_printf("%s/scratch/%s.diff", branch->core->paths->cache, id)};
}

static void fetch_repo(struct job *job, void *state)
{
    struct review *review = *(struct review **)state;
    const struct branch_repo *repo = &review->branch->repos[review->next];
    if (!file_exists(repo->checkout)) {
        error_set(job_error(job), "From another checkout, run `git fetch` on the branch's URL.",
                  "the checkout %s is gone", repo->checkout);
        return;
    }
    AUTO_FREE char *store = git_store_path(review->branch->core, repo);
    AUTO_FREE char *heads = git_heads(repo);
    AUTO_FREE char *refspec = mem_printf("+%s*:refs/remotes/%s/*", heads, review->branch->name);
    git_in_checkout(
        job, repo->checkout,
        (struct git_call){LIST("-c", "protocol.file.allow=always", "-c", "fetch.pruneTags=false",
                               "fetch", "-q", "--no-tags", "--prune", "--no-write-fetch-head",
                               "--no-recurse-submodules", store, refspec)},
        (struct job_capture){"cannot fetch into the checkout"});
}

static void list_fetched(struct job *job, void *state)
{
    struct review *review = *(struct review **)state;
    AUTO_FREE char *prefix = mem_printf("refs/remotes/%s/", review->branch->name);
    git_in_checkout(
        job, review->branch->repos[review->next].checkout,
        (struct git_call){
            LIST("for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(subject)", prefix)},
        (struct job_capture){"cannot list the fetched refs", &review->output});
}

static void report_fetched(struct job *job, void *state)
{
    struct review *review = *(struct review **)state;
    const struct branch_repo *repo = &review->branch->repos[review->next++];
    AUTO_FREE char *safe = text_safe(buf_text(&review->output), TEXT_KEEP_NEWLINES);
    char *rest = safe;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *ref = strsep(&line, " ");
        const char *commit = strsep(&line, " ");
        json_array_append_new(json_object_get(job_info(job)->result, "fetched"),
                              json_pack("{ss ss? ss? so}", "ref", ref, "commit", commit, "subject",
                                        line, "checkout", record_pack_bytes(repo->checkout)));
    }
}

static void fetch_next(struct job *job, void *state)
{
    static const struct step steps[] = {{"Fetching into the checkout", fetch_repo},
                                        {NULL, list_fetched},
                                        {NULL, report_fetched},
                                        {0}};
    static const struct routine routine = {sizeof(struct review *), steps};
    struct review *review = state;
    const struct branch *branch = review->branch;
    while (review->next < branch->repo_count && !branch->repos[review->next].checkout)
        review->next++;
    if (review->next < branch->repo_count) {
        *(struct review **)job_call(job, &routine) = review;
        job_repeat(job);
    }
}

static void recount(struct job *job, void *state)
{
    sync_recount(job, ((struct review *)state)->branch);
}

void review_fetch(struct job *job, struct branch *branch)
{
    static const struct step steps[] = {
        {NULL, look}, {NULL, note_left_out}, {NULL, fetch_next}, {NULL, recount}, {0}};
    static const struct routine routine = {sizeof(struct review), steps, .free_state = free_review};
    *(struct review *)job_call(job, &routine) = (struct review){branch};
    job_result(job, "fetched", json_array());
}

static void serve(struct job *job, void *state)
{
    struct review *review = state;
    struct branch *branch = review->branch;
    const struct branch_repo *repo = &review->other;
    for (size_t i = 0; i < branch->repo_count; i++)
        if (text_equal(branch->repos[i].path, review->other.path))
            repo = &branch->repos[i];
    if (!git_make_store(branch->core, repo, "sha1", job_error(job)))
        return;
    AUTO_FREE char *store = git_store_path(branch->core, repo);
    job_result(job, "store", record_pack_bytes(store));
    job_result(job, "namespace", json_string(repo->key));
    sync_repo(job, branch, repo, NULL);
}

void review_serve(struct job *job, struct branch *branch, const char *guest_path)
{
    static const struct step steps[] = {{NULL, serve}, {0}};
    static const struct routine routine = {sizeof(struct review), steps, .free_state = free_review};
    char *key = mem_printf("%s-%016" PRIx64, branch->id, text_hash(guest_path, strlen(guest_path)));
    *(struct review *)job_call(job, &routine) = (struct review){
        branch,
        .other = {.path = mem_strdup(guest_path), .store = mem_printf("%s.git", key), .key = key}};
}
