#include "review/checkout.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "link/run.h"
#include "review/cached.h"
#include "review/git.h"

#include <inttypes.h>
#include <sys/stat.h>

/* Deltas that exist are reused. A search for more can take minutes, to save a local copy little. */
#define QUICK_UPLOAD "--upload-pack=git -c pack.window=0 -c pack.compression=1 upload-pack"

enum { NAMES_SHOWN = 5 };
/* Below these, a copy takes no longer than making a layer would. */
enum { LARGE_BYTES = 4 << 20, LARGE_FILES = 1000 };

struct preparation {
    struct branch *branch;
    struct checkout *checkout;
    char *folder;
    bool required;
    const char *top; /* in checkout->place, after the object format */
    struct buf remotes, changes, submodules, large_files;
    int head_status, ignored_status;
    /* For checkout_adopt(), which has no `checkout`. */
    const char *guest_path;
    struct checkout own;
};

void checkout_free(struct checkout *checkout)
{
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
    buf_free(&prep->submodules);
    buf_free(&prep->large_files);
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
    if (!prep->required && !checkout_surrounds(prep->folder)) {
        job_return(job);
        return;
    }
    job_label(job, "Reading the checkout");
    git_in_checkout(job, prep->folder,
                    (struct git_call){LIST("rev-parse", "--show-object-format", "--show-toplevel")},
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
    prep->top = newline + 1;
    int *ignored = &prep->ignored_status;
    ask(job, prep, LIST("rev-parse", "-q", "--verify", "HEAD^{commit}"), &checkout->head,
        &prep->head_status);
    ask(job, prep, LIST("branch", "--show-current"), &checkout->head_name, NULL);
    ask(job, prep, LIST("config", "user.name"), &checkout->user_name, ignored);
    ask(job, prep, LIST("config", "user.email"), &checkout->user_email, ignored);
    ask(job, prep, LIST("remote"), &prep->remotes, NULL);
    /* status runs the checkout's filters, which an agent that asks over MCP may have written. */
    if (!prep->branch->asked_by_agent)
        ask(job, prep, LIST("status", "--porcelain", "--no-renames", "-unormal", "-z"),
            &prep->changes, NULL);
    ask(job, prep, LIST("ls-files", "-z", "--stage"), &prep->submodules, NULL);
    ask(job, prep, LIST("ls-files", "-z", ":(attr:filter=lfs)"), &prep->large_files, NULL);
}

/* `list` holds NUL-terminated entries. Names those with the prefix, from byte `skip` or a tab. */
static void note_left_behind(struct job *job, const char *what, const struct buf *list,
                             const char *prefix, size_t skip)
{
    AUTO_BUF struct buf names = {0};
    size_t count = 0;
    for (size_t at = 0; at < list->length; at += strlen(list->data + at) + 1) {
        const char *entry = list->data + at;
        const char *tab = *prefix ? strchr(entry, '\t') : NULL;
        if (text_starts(entry, prefix) && strlen(entry) > skip && count++ < NAMES_SHOWN)
            buf_printf(&names, "%s%s", count > 1 ? ", " : "", tab ? tab + 1 : entry + skip);
    }
    if (count > NAMES_SHOWN)
        buf_printf(&names, " and %zu more", count - NAMES_SHOWN);
    if (count)
        job_note(job, "%s: %s", what, buf_text(&names));
}

static bool is_usable(struct preparation *prep, struct error *error)
{
    AUTO_STRV struct strv remotes = strv_pieces(buf_text(&prep->remotes), "\n");
    if (prep->head_status)
        return error_set(error, "Make a first commit, or use --no-repo.",
                         "the repository at %s has no commit yet", prep->top);
    if (strv_contains(&remotes, prep->branch->name))
        return error_set(error, "Choose another name: a branch becomes a remote of its checkout.",
                         "%s already has a remote named %s", prep->top, prep->branch->name);
    return true;
}

/* `format` is git's name for the repository's hash function. */
static void add_repo(struct job *job, struct branch *branch, const char *path, const char *top,
                     const char *format, const char *commit)
{
    struct branch_repo repo = {
        .path = mem_strdup(path),
        .checkout = mem_strdup(top),
        .store = mem_printf("%016" PRIx64 "-%s.git", text_hash(top, strlen(top)), format),
        .key = mem_printf("%s-%zu", branch->id, branch->repo_count),
        .base = mem_strdup(commit)};
    ARRAY_PUSH(branch->repos, branch->repo_count) = repo;
    AUTO_FREE char *store = git_store_path(branch->core, &repo);
    bool is_new = !file_exists(store);
    if (git_make_store(branch->core, &repo, format, job_error(job)) && is_new)
        cached_seed(job, branch->core, &branch->repos[branch->repo_count - 1]);
}

static void open_store(struct job *job, struct preparation *prep)
{
    struct branch *branch = prep->branch;
    struct checkout *checkout = prep->checkout;
    if (!is_usable(prep, job_error(job)))
        return;
    note_left_behind(job, "uncommitted changes did not come along", &prep->changes, "", 3);
    note_left_behind(job, "submodules did not come along", &prep->submodules, "160000 ", 0);
    note_left_behind(job, "Git LFS content did not come along, only its pointers",
                     &prep->large_files, "", 0);
    buf_trim_end(&checkout->head);
    buf_trim_end(&checkout->head_name);
    buf_trim_end(&checkout->user_name);
    buf_trim_end(&checkout->user_email);

    AUTO_FREE char *path =
        mem_printf(GUEST_HOME "/%s", *basename(prep->top) ? basename(prep->top) : "work");
    add_repo(job, branch, path, prep->top, checkout->place.data, buf_text(&checkout->head));
}

static void copy_to_store(struct job *job, struct preparation *prep)
{
    const struct branch_repo *repo = &prep->branch->repos[prep->branch->repo_count - 1];
    AUTO_FREE char *store = git_store_path(prep->branch->core, repo);
    AUTO_FREE char *base = git_ref(repo, "base");
    AUTO_FREE char *refspec = mem_printf("+%s:%s", repo->base, base);
    /* With the user's configuration, which may be what lets git trust the checkout. */
    git_in_checkout(
        job, "/",
        (struct git_call){LIST("--git-dir", store, "-c", "protocol.file.allow=always", "-c",
                               "protocol.version=2", "-c", "fetch.fsckObjects=false", "fetch", "-q",
                               "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
                               "--update-shallow", QUICK_UPLOAD, prep->top, refspec)},
        (struct job_capture){"cannot copy the checkout's history"});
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
    const struct buf *index = &prep->submodules;
    int64_t bytes = 0, files = 0;
    for (size_t at = 0; at < index->length && files++ < LARGE_FILES;
         at += strlen(index->data + at) + 1)
        bytes += size_of(prep->top, index->data + at + strcspn(index->data + at, "\t") + 1);
    AUTO_FREE char *store =
        git_store_path(prep->branch->core, &prep->branch->repos[prep->branch->repo_count - 1]);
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
                  {NULL, copy_to_store},
                  {NULL, measure}},
        .free_state = free_preparation);

void checkout_prepare(struct job *job, struct branch *branch, const char *folder, bool required,
                      struct checkout *checkout)
{
    checkout_prepare_steps(job,
                           (struct preparation){branch, checkout, mem_strdup(folder), required});
}

static void send_as(const char *kind, struct job *job, struct branch *branch,
                    const struct branch_repo *repo, const struct checkout *checkout)
{
    AUTO_FREE char *store = git_store_path(branch->core, repo);
    AUTO_FREE char *shallow_path = mem_printf("%s/shallow", store);
    AUTO_BUF struct buf shallow = {0};
    file_read(shallow_path, 1 << 20, &shallow, NULL);
    AUTO_STRV struct strv argv =
        STRV_OF("sh", "-c", asset_text("src/review/checkout.sh"), "checkout", kind, repo->path,
                checkout->place.data, repo->base, buf_text(&checkout->head_name),
                buf_text(&checkout->user_name), buf_text(&checkout->user_email));
    strv_split(&argv, buf_text(&shallow), "\n");
    AUTO_FD int pipe =
        link_run_piped(job, branch->link, &(struct command){strv_list(&argv), .user = GUEST_USER},
                       (struct job_capture){"cannot set up the repository in the branch"});
    AUTO_FREE char *wanted = checkout->cached
                                 ? mem_printf("%s\n^%s\n", repo->base, checkout->cached)
                                 : mem_printf("%s\n", repo->base);
    if (pipe >= 0)
        git_in_store(job, branch->core, repo,
                     (struct git_call){LIST("pack-objects", "-q", "--revs", "--stdout",
                                            "--window=0", "--delta-base-offset"),
                                       .input = wanted, .stdout_fd = pipe},
                     (struct job_capture){"cannot send the checkout's history"});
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
    ask(job, prep, LIST("rev-parse", "--show-object-format"), &prep->own.place,
        &prep->ignored_status);
    ask(job, prep, LIST("remote"), &prep->remotes, &prep->ignored_status);
}

/* The guest's answer is used only as an object's name, and only if the checkout has that commit. */
static void find_commit(struct job *job, struct preparation *prep)
{
    struct buf *head = &prep->own.head;
    buf_trim_end(head);
    buf_trim_end(&prep->own.place);
    prep->head_status = 1;
    AUTO_FREE char *commit = mem_printf("%.64s^{commit}", buf_text(head));
    if (git_is_id(head->data))
        ask(job, prep, LIST("cat-file", "-e", commit), NULL, &prep->head_status);
}

static void adopt(struct job *job, struct preparation *prep)
{
    if (is_usable(prep, NULL)) {
        add_repo(job, prep->branch, prep->guest_path, prep->top, prep->own.place.data,
                 prep->own.head.data);
        return;
    }
    job_note(job, "diff and fetch will not cover %s: %s lacks its commit, or has a remote named %s",
             prep->guest_path, prep->top, prep->branch->name);
    job_return(job);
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
