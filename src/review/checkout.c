#include "review/checkout.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "link/run.h"
#include "review/cached.h"
#include "review/diff.h"
#include "review/git.h"
#include "review/origin.h"
#include "review/submodule.h"

#include <sys/stat.h>

#define PARCEL "src/review/parcel.sh"

/* Below these, a copy takes no longer than making a layer would. */
enum { LARGE_BYTES = 4 << 20, LARGE_FILES = 1000 };
enum { SUBMODULE_BYTES = 1 << 20 }; /* which take as long as setting up one */

struct preparation {
    struct branch *branch;
    struct checkout *checkout;
    char *folder;
    const struct create_request *args;
    const char *top; /* in checkout->place */
    struct buf remotes, changes, index, report;
    int64_t bytes; /* of its submodules' histories */
    int head_status, ignored_status;
    /* For checkout_adopt(), which has no `checkout`. */
    const char *guest_path;
    struct checkout own;
};

void checkout_free(struct checkout *checkout)
{
    if (checkout->parcel)
        file_remove_tree(checkout->parcel, NULL);
    free(checkout->parcel);
    free(checkout->shape);
    free(checkout->cached);
    buf_free(&checkout->place);
    buf_free(&checkout->head);
    buf_free(&checkout->head_name);
    buf_free(&checkout->user_name);
    buf_free(&checkout->user_email);
}

static void free_preparation(struct preparation *prep)
{
    free(prep->folder);
    checkout_free(&prep->own);
    buf_free(&prep->remotes);
    buf_free(&prep->changes);
    buf_free(&prep->index);
    buf_free(&prep->report);
}

/* Looks for .git itself: if git refuses a repository, that must not read as "there is none". */
bool checkout_surrounds(const char *folder)
{
    AUTO_FREE char *path = mem_strdup(folder);
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        AUTO_FREE char *file = mem_printf("%s/.git/.", path);
        AUTO_FREE char *head = mem_printf("%s/.git/HEAD", path);
        AUTO_FREE char *marker = mem_printf("%s/.git", path);
        if (file_exists(file) ? file_exists(head) : file_exists(marker))
            return true;
    }
    return false;
}

static void locate(struct job *job, struct preparation *prep)
{
    if (!prep->args->needs_repo && !prep->args->ref && !checkout_surrounds(prep->folder)) {
        job_return(job);
        return;
    }
    job_label(job, "Reading the checkout");
    git_in_checkout(job, prep->folder,
                    (struct git_call){LIST("rev-parse", "--show-toplevel", "--show-prefix")},
                    (struct job_capture){"cannot use the checkout (--no-repo does without)",
                                         &prep->checkout->place});
}

static void ask(struct job *job, struct preparation *prep, const char *const *args, struct buf *out,
                int *status)
{
    git_in_checkout(job, prep->top, (struct git_call){args},
                    (struct job_capture){"cannot read the checkout", out, status});
}

static void inspect(struct job *job, struct preparation *prep)
{
    struct checkout *checkout = prep->checkout;
    buf_truncate(&checkout->place, checkout->place.length - 1);
    char *newline = strchr(buf_text(&checkout->place), '\n');
    if (!newline) {
        error_set(job_error(job), "Name a checkout with --repo, or use --no-repo.",
                  "%s has no work tree", prep->folder);
        return;
    }
    *newline = '\0';
    prep->top = checkout->place.data;
    checkout->subfolder = newline + 1;
    int *ignored = &prep->ignored_status;
    const char *ref = prep->args->ref;
    AUTO_FREE char *commit = mem_printf("%s^{commit}", text_or(ref, "HEAD"));
    ask(job, prep, LIST("rev-parse", "-q", "--verify", "--end-of-options", commit), &checkout->head,
        &prep->head_status);
    ask(job, prep,
        LIST("rev-parse", "-q", "--verify", "--symbolic-full-name", "--end-of-options",
             text_or(ref, "HEAD")),
        &checkout->head_name, ignored);
    ask(job, prep, LIST("config", "user.name"), &checkout->user_name, ignored);
    ask(job, prep, LIST("config", "user.email"), &checkout->user_email, ignored);
    ask(job, prep, LIST("remote"), &prep->remotes, NULL);
    /* status runs the checkout's filters, which an agent that asks over MCP may have written. */
    if (!prep->branch->asked_by_agent && !ref && !prep->args->dirty)
        ask(job, prep, CHECKOUT_STATUS, &prep->changes, NULL);
    ask(job, prep, LIST("ls-files", "-z"), &prep->index, NULL);
}

void checkout_list_changes(const struct buf *status, struct strv *paths)
{
    for (size_t at = 0; at + 3 < status->length; at += strlen(status->data + at) + 1)
        strv_add(paths, status->data + at + 3);
}

/* A remote's git branch gives its name to a local one, as in `git switch`. A tag leaves none. */
static void shorten_head_name(struct buf *name)
{
    static const char heads[] = "refs/heads/", remotes[] = "refs/remotes/";
    buf_trim_end(name);
    const char *full = buf_text(name), *rest = NULL;
    if (text_starts(full, heads))
        rest = full + strlen(heads) - 1;
    else if (text_starts(full, remotes))
        rest = strchr(full + strlen(remotes), '/');
    buf_drop_front(name, rest ? (size_t)(rest + 1 - full) : name->length);
}

static bool is_usable(struct preparation *prep, struct error *error)
{
    AUTO_STRV struct strv remotes = strv_pieces(buf_text(&prep->remotes), "\n");
    if (prep->head_status && prep->args && prep->args->ref)
        return error_set(error, "Name a git branch, a tag or a commit. It may need a `git fetch`.",
                         "%s has no commit named %s", prep->top, prep->args->ref);
    if (prep->head_status)
        return error_set(error, "Make a first commit, or use --no-repo.",
                         "the repository at %s has no commit yet", prep->top);
    if (strv_contains(&remotes, prep->branch->name))
        return error_set(error, "Choose another name: a branch becomes a remote of its checkout.",
                         "%s already has a remote named %s", prep->top, prep->branch->name);
    return true;
}

static struct branch_repo *newest_repo(const struct preparation *prep)
{
    return &prep->branch->repos[prep->branch->repo_count - 1];
}

static void add_repo(struct job *job, struct preparation *prep, const char *path,
                     const char *commit)
{
    struct branch *branch = prep->branch;
    struct branch_repo repo = git_next_repo(branch, path, prep->top, commit);
    ARRAY_PUSH(branch->repos, branch->repo_count) = repo;
    AUTO_FREE char *store = git_store_path(branch->core, &repo);
    bool is_new = !file_exists(store);
    if (git_make_store(branch->core, &repo, git_format_of(commit), job_error(job)) && is_new)
        cached_seed(job, branch->core, newest_repo(prep));
}

static void open_store(struct job *job, struct preparation *prep)
{
    struct checkout *checkout = prep->checkout;
    if (!is_usable(prep, job_error(job)))
        return;
    AUTO_STRV struct strv changes = {0};
    checkout_list_changes(&prep->changes, &changes);
    strv_remove(&changes, ".coppice/"); /* its definitions are read on the host */
    AUTO_FREE char *names = strv_name_some(&changes);
    if (changes.count)
        job_note(job, "uncommitted changes did not come along: %s; --dirty brings them", names);
    buf_trim_end(&checkout->head);
    shorten_head_name(&checkout->head_name);
    buf_trim_end(&checkout->user_name);
    buf_trim_end(&checkout->user_email);
    origin_note(prep->branch, prep->args, buf_text(&checkout->head_name));

    AUTO_FREE char *path =
        mem_printf(GUEST_HOME "/%s", *basename(prep->top) ? basename(prep->top) : "work");
    add_repo(job, prep, path, buf_text(&checkout->head));
}

static void gather(struct job *job, struct preparation *prep)
{
    struct checkout *checkout = prep->checkout;
    checkout->parcel = diff_new_file(prep->branch->core);
    git_run_script(
        job, prep->branch->core, newest_repo(prep), PARCEL,
        (struct git_call){LIST("gather", checkout->parcel, buf_text(&checkout->head_name),
                               prep->args->dirty ? "dirty" : NULL)},
        (struct job_capture){"cannot copy the checkout", &prep->report,
                             .percent_after = "Writing objects:"});
}

static void read_report(struct job *job, struct preparation *prep)
{
    const struct branch_repo *repo = newest_repo(prep);
    struct submodules *all = submodules_of(prep->branch);
    char *rest = prep->report.data;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *kind = strsep(&line, " ");
        if (!line)
            continue;
        if (text_equal(kind, "note"))
            job_note(job, "%s", line);
        if (text_equal(kind, "shape"))
            mem_replace(&prep->checkout->shape, line);
        if (text_equal(kind, "bytes"))
            prep->bytes += strtoll(line, NULL, 10) + SUBMODULE_BYTES;
        const char *base = text_equal(kind, "submodule") ? strsep(&line, " ") : NULL;
        if (git_is_id(base) && line)
            ARRAY_PUSH(all->submodules, all->count) =
                (struct submodule){mem_printf("%s/%s", repo->path, line),
                                   mem_printf("%s/%s", repo->checkout, line), mem_strdup(base)};
    }
}

static int64_t size_of(const char *folder, const char *name)
{
    AUTO_FREE char *path = mem_printf("%s/%s", folder, name);
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_size : 0;
}

/* Decides whether the checkout is large, by its tracked files and its packed history. */
static void measure(struct job *job UNUSED, struct preparation *prep)
{
    const struct buf *index = &prep->index;
    int64_t bytes = prep->bytes, files = 0;
    for (size_t at = 0; at < index->length && files++ < LARGE_FILES;
         at += strlen(index->data + at) + 1)
        bytes += size_of(prep->top, index->data + at);
    AUTO_FREE char *store = git_store_path(prep->branch->core, newest_repo(prep));
    AUTO_FREE char *folder = mem_printf("%s/objects/pack", store);
    AUTO_STRV struct strv packs = file_names(folder);
    for (size_t i = 0; i < packs.count; i++)
        bytes += size_of(folder, packs.items[i]);
    prep->checkout->large = files > LARGE_FILES || bytes >= LARGE_BYTES;
}

ROUTINE(checkout_prepare_steps, struct preparation,
        .steps = {{NULL, locate},
                  {NULL, inspect},
                  {NULL, open_store},
                  {"Copying the history", gather},
                  {NULL, read_report},
                  {NULL, measure}},
        .free_state = free_preparation);

void checkout_prepare(struct job *job, struct branch *branch, const struct create_request *args,
                      struct checkout *checkout)
{
    checkout_prepare_steps(job,
                           (struct preparation){branch, checkout, mem_strdup(args->folder), args});
}

char *checkout_first_commit(const struct branch_repo *repo, const struct checkout *checkout)
{
    AUTO_FREE char *path = mem_printf("%s/0/draft", checkout->parcel);
    AUTO_BUF struct buf draft = {0};
    file_read(path, 1024, &draft, NULL);
    return draft.length ? mem_strndup(draft.data, strcspn(draft.data, "\n"))
                        : mem_strdup(repo->base);
}

/* Joins parcel.sh, which gets `here`, to checkout.sh, which gets `there` after its first three. */
static void send_parcel(struct job *job, const struct core *core, struct link *link,
                        const struct branch_repo *repo, const char *kind, const char *const *here,
                        const char *const *there)
{
    AUTO_STRV struct strv argv =
        STRV_OF("sh", "-c", asset_text("src/review/checkout.sh"), "checkout", kind, repo->path,
                asset_text("src/review/lfs_filter.sh"));
    strv_extend(&argv, there);
    AUTO_FD int pipe =
        link_run_piped(job, link, &(struct command){strv_list(&argv), .user = GUEST_USER},
                       (struct job_capture){"cannot set up the repository in the branch"});
    if (pipe >= 0)
        git_run_script(job, core, repo, PARCEL, (struct git_call){here, .stdout_fd = pipe},
                       (struct job_capture){"cannot send the checkout's history"});
}

static void send_as(const char *kind, struct job *job, struct branch *branch,
                    const struct branch_repo *repo, const struct checkout *checkout)
{
    send_parcel(job, branch->core, branch->link, repo, kind,
                LIST("send", checkout->parcel, kind, checkout->cached),
                LIST(git_format_of(repo->base), repo->base, buf_text(&checkout->head_name),
                     buf_text(&checkout->user_name), buf_text(&checkout->user_email)));
}

void checkout_send_commits(struct job *job, const struct core *core, struct link *link,
                           const struct branch_repo *repo, const char *const *commits)
{
    AUTO_FREE char *parcel = diff_new_file(core);
    AUTO_STRV struct strv args = STRV_OF("update", parcel);
    strv_extend(&args, commits);
    send_parcel(job, core, link, repo, "update", strv_list(&args), NULL);
}

void checkout_send(struct job *job, struct branch *branch, const struct branch_repo *repo,
                   const struct checkout *checkout)
{
    send_as(checkout->cached ? "cached" : "new", job, branch, repo, checkout);
}

void checkout_send_layer(struct job *job, struct branch *machine, const struct branch_repo *repo,
                         const struct checkout *checkout)
{
    send_as("layer", job, machine, repo, checkout);
}

static bool has_repo(const struct branch *branch, const char *path, const char *top)
{
    EACH (repo, branch->repos, branch->repo_count)
        if (text_equal(repo->path, path) || text_equal(repo->checkout, top))
            return true;
    return false;
}

static void find_both_ends(struct job *job, struct preparation *prep)
{
    link_run(
        job, prep->branch->link,
        &(struct command){LIST("git", "-C", prep->guest_path, "rev-parse", "HEAD"),
                          .user = GUEST_USER},
        (struct run_input){0},
        (struct job_capture){"cannot read the repository", &prep->own.head, &prep->ignored_status});
    prep->top = prep->folder;
    ask(job, prep, LIST("remote"), &prep->remotes, &prep->ignored_status);
}

/* The guest's answer is used only as an object's name, and only if the checkout has that commit. */
static void find_commit(struct job *job, struct preparation *prep)
{
    struct buf *head = &prep->own.head;
    buf_trim_end(head);
    prep->head_status = 1;
    AUTO_FREE char *commit = mem_printf("%.64s^{commit}", buf_text(head));
    if (git_is_id(head->data))
        ask(job, prep, LIST("cat-file", "-e", commit), NULL, &prep->head_status);
}

static void adopt(struct job *job, struct preparation *prep)
{
    if (is_usable(prep, NULL)) {
        add_repo(job, prep, prep->guest_path, prep->own.head.data);
        return;
    }
    job_note(job, "diff and fetch will not cover %s: %s lacks its commit, or has a remote named %s",
             prep->guest_path, prep->top, prep->branch->name);
    job_return(job);
}

static void copy_to_store(struct job *job, struct preparation *prep)
{
    const struct branch_repo *repo = newest_repo(prep);
    git_run_range(job, prep->branch->core, repo, LIST("keep", repo->base, "base"),
                  (struct job_capture){"cannot copy the checkout's history"});
}

static void skip_if_present(struct job *job, struct preparation *prep)
{
    if (has_repo(prep->branch, prep->guest_path, prep->folder))
        job_return(job);
}

ROUTINE(checkout_adopt_steps, struct preparation,
        .steps = {{NULL, skip_if_present},
                  {NULL, find_both_ends},
                  {NULL, find_commit},
                  {NULL, adopt},
                  {"Copying the history", copy_to_store}},
        .free_state = free_preparation);

void checkout_adopt(struct job *job, struct branch *branch, const char *folder, const char *path)
{
    char *real = realpath(folder, NULL);
    checkout_adopt_steps(job,
                         (struct preparation){branch, .folder = real ? real : mem_strdup(folder),
                                              .guest_path = path});
}
