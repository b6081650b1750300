#include "review/git.h"

#include "base/asset.h"
#include "base/config.h"
#include "base/file.h"
#include "base/saver.h"
#include "base/text.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NO_CONFIG "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_ATTR_NOSYSTEM=1"

static void run(struct job *job, struct strv *argv, struct strv *env, struct git_call call,
                struct job_capture capture)
{
    STRV_ADD(argv, "-c", "gc.auto=0", "-c", "maintenance.auto=false");
    strv_extend(argv, call.args);
    STRV_ADD(env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0");
    strv_extend(env, call.env);
    job_spawn(job,
              &(struct proc_spec){.argv = strv_list(argv),
                                  .env = strv_list(env),
                                  .input = call.input,
                                  .input_length = call.input ? strlen(call.input) : 0,
                                  .stdout_fd = call.stdout_fd,
                                  .fd3 = call.fd3},
              capture);
}

void git_in_checkout(struct job *job, const char *checkout, struct git_call call,
                     struct job_capture capture)
{
    AUTO_STRV struct strv argv = {0};
    AUTO_STRV struct strv env = {0};
    STRV_ADD(&argv, "git", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-C",
             checkout);
    run(job, &argv, &env, call, capture);
}

void git_in_store(struct job *job, const struct core *core, const struct branch_repo *repo,
                  struct git_call call, struct job_capture capture)
{
    AUTO_FREE char *store = git_store_path(core, repo);
    AUTO_STRV struct strv argv = {0};
    AUTO_STRV struct strv env = {0};
    STRV_ADD(&argv, "git", "--git-dir", store);
    STRV_ADD(&env, NO_CONFIG);
    run(job, &argv, &env, call, capture);
}

void git_add_script(struct strv *argv, const struct core *core, const struct branch_repo *repo,
                    const char *const *scripts)
{
    AUTO_BUF struct buf text = {0};
    EACH_OF (part, "src/review/common.sh", "src/review/history.sh", "src/review/lfs.sh",
             "src/review/accepted.sh")
        buf_add_text(&text, asset_text(*part));
    for (; *scripts; scripts++)
        buf_add_text(&text, asset_text(*scripts));
    AUTO_FREE char *store = git_store_path(core, repo);
    AUTO_FREE char *borrowed = git_borrow_objects(core, repo);
    AUTO_FREE char *refs = mem_printf("refs/coppice/%s", repo->key);
    STRV_ADD(argv, "sh", "-c", text.data, "review", text_or(repo->checkout, ""), store, borrowed,
             refs, text_or(repo->base, ""));
}

void git_run_script(struct job *job, const struct core *core, const struct branch_repo *repo,
                    const char *script, struct git_call call, struct job_capture capture)
{
    AUTO_STRV struct strv argv = {0};
    git_add_lock(&argv, core, repo);
    git_add_script(&argv, core, repo, LIST(script));
    strv_extend(&argv, call.args);
    job_spawn(job,
              &(struct proc_spec){strv_list(&argv), call.env, .input = call.input,
                                  .input_length = call.input ? strlen(call.input) : 0,
                                  .stdout_fd = call.stdout_fd, .fd3 = call.fd3},
              capture);
}

void git_run_range(struct job *job, const struct core *core, const struct branch_repo *repo,
                   const char *const *args, struct job_capture capture)
{
    git_run_script(job, core, repo, "src/review/range.sh", (struct git_call){args}, capture);
}

void git_add_lock(struct strv *argv, const struct core *core, const struct branch_repo *repo)
{
    AUTO_FREE char *store = git_store_path(core, repo);
    STRV_ADD(argv, "flock", "--shared", "--no-fork");
    strv_printf(argv, "%s/HEAD", store);
}

struct guest_fetch {
    struct job_wait *wait;
    struct proc *proc;
    const char *what;
    char *packs;
    uint64_t limit;
};

/*
 * A pack that was refused stays under its temporary name; a recent, small one may be another
 * fetch's. Returns whether one had reached the limit, which git does not say.
 */
static bool remove_refused_packs(const struct guest_fetch *fetch)
{
    enum { STALE_SECONDS = 3600 };
    AUTO_STRV struct strv names = file_names(fetch->packs);
    bool any_full = false;
    EACH (name, names.items, names.count) {
        AUTO_FREE char *path = mem_printf("%s/%s", fetch->packs, *name);
        struct stat status;
        if (!text_starts(*name, "tmp_") || stat(path, &status) < 0)
            continue;
        bool full = (uint64_t)status.st_size >= fetch->limit;
        any_full |= full;
        if (full || time(NULL) - status.st_mtime > STALE_SECONDS)
            unlink(path);
    }
    return any_full;
}

static void on_received(void *user, struct proc_result *result)
{
    AUTO_FREE struct guest_fetch *fetch = user;
    AUTO_ERROR struct error error = {0};
    const char *errors = buf_text(&result->err);
    if (result->status && (remove_refused_packs(fetch) || strstr(errors, "over limit")))
        error_set(&error,
                  "Remove or ignore the large files in the branch, or raise review.max-pack-size "
                  "in config.yaml.",
                  "%s: its new git objects take more than %s", fetch->what,
                  text_format_size(fetch->limit).text);
    /* git only warns of this one, and leaves the ref as it was. */
    else if (result->status || strstr(errors, "shallow roots are not allowed"))
        proc_error(result, fetch->what, &error);
    free(fetch->packs);
    job_wait_done(fetch->wait, &error);
}

static void on_fetch_cancelled(void *user)
{
    proc_stop(((struct guest_fetch *)user)->proc);
}

bool git_read_size(const struct core *core, const char *key, const char *fallback, uint64_t *size,
                   struct error *error)
{
    const struct yaml_node *review;
    bool readable = config_read(core->paths, "review", &review, error);
    const struct yaml_node *node = yaml_get(review, key);
    const char *text = fallback;
    return readable && yaml_read_text(node, &text, error) &&
           ((text_parse_size(text, size) && *size >= 1 << 20) ||
            yaml_error(node, error, "Give a size of at least 1M, such as 500M or 4G.",
                       "\"%s\" is not a valid size for %s", text, key));
}

static bool is_partial(const char *store)
{
    AUTO_FREE char *path = mem_printf("%s/config", store);
    AUTO_BUF struct buf config = {0};
    return file_read(path, PATH_MAX, &config, NULL) && strstr(buf_text(&config), "promisor");
}

/* Objects always arrive as one pack file, so a limit on the size of files bounds them. */
void git_receive(struct job *job, const struct core *core, const struct branch_repo *repo,
                 struct git_call call, const char *what)
{
    static const struct proc_events events = {.done = on_received};
    uint64_t limit = 0;
    if (!git_read_size(core, "max-pack-size", "2G", &limit, job_error(job)))
        return;
    AUTO_FREE char *store = git_store_path(core, repo);
    AUTO_FREE char *size = mem_printf("--fsize=%" PRIu64, limit);
    AUTO_FREE char *memory = mem_printf("GIT_ALLOC_LIMIT=%" PRIu64, MAX(limit, 256U << 20));
    AUTO_STRV struct strv argv = {0};
    git_add_lock(&argv, core, repo);
    STRV_ADD(&argv, "prlimit", size, "--core=0", "git", "--git-dir", store);
    /* New trees may name files that a partial clone lacks. git allows that of a promisor. */
    if (is_partial(store))
        STRV_ADD(&argv, "-c", "remote.fd::3.promisor=true", "-c",
                 "remote.fd::3.partialCloneFilter=blob:limit=1000g");
    STRV_ADD(&argv, "-c", "protocol.fd.allow=always", "-c", "fetch.fsckObjects=true", "-c",
             "fetch.unpackLimit=1", "fetch", "-q", "--no-auto-gc", "--no-tags", "--prune",
             "--no-write-fetch-head", "--no-recurse-submodules");
    strv_extend(&argv, call.args);
    struct guest_fetch *fetch = mem_alloc(sizeof *fetch);
    *fetch = (struct guest_fetch){job_wait(job, on_fetch_cancelled, fetch), NULL, what,
                                  mem_printf("%s/objects/pack", store), limit};
    fetch->proc = proc_start(
        job_loop(job),
        &(struct proc_spec){strv_list(&argv), LIST(NO_CONFIG, "LC_ALL=C", memory), .fd3 = call.fd3},
        &events, fetch);
}

char *git_borrow_objects(const struct core *core, const struct branch_repo *repo)
{
    AUTO_FREE char *store = git_store_path(core, repo);
    AUTO_BUF struct buf setting = {0};
    buf_add_text(&setting, "GIT_ALTERNATE_OBJECT_DIRECTORIES=\"");
    for (const char *c = store; *c; c++)
        buf_printf(&setting, "\\%03o", (unsigned char)*c);
    buf_add_text(&setting, "/objects\"");
    return buf_take(&setting);
}

bool git_is_id(const char *text)
{
    size_t length = text ? strspn(text, "0123456789abcdef") : 0;
    return (length == 40 || length == 64) && !text[length];
}

bool git_check_id(const char *what, const char *text, struct error *error)
{
    return !text || git_is_id(text) ||
           error_set(error, NULL, "\"%s\" must be a whole object id", what);
}

void git_copy_refs(struct job *job, const struct core *core, const struct branch_repo *from,
                   const struct branch_repo *to, bool reviewed)
{
    AUTO_FREE char *store = git_store_path(core, from);
    AUTO_FREE char *ours = mem_printf("+refs/coppice/%s/*:refs/coppice/%s/*", from->key, to->key);
    AUTO_FREE char *theirs =
        mem_printf("+refs/namespaces/%s/*:refs/namespaces/%s/*", from->key, to->key);
    AUTO_FREE char *shown = mem_printf("^refs/coppice/%s/shown*", from->key);
    AUTO_FREE char *seen = mem_printf("^refs/coppice/%s/seen", from->key);
    if (git_make_store(core, from, "sha1", job_error(job)))
        git_in_store(job, core, from,
                     (struct git_call){LIST("fetch", "-q", "--no-tags", "--no-write-fetch-head",
                                            store, ours, theirs, reviewed ? NULL : shown, seen)},
                     (struct job_capture){"cannot keep the branch's refs"});
}

const char *git_empty_tree(const char *id)
{
    return text_equal(git_format_of(id), "sha1")
               ? "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
               : "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";
}

const char *git_format_of(const char *id)
{
    return strlen(id) == 64 ? "sha256" : "sha1";
}

/* A checkout that has moved keeps the store that is named for its old place. */
static char *store_for(const struct core *core, const char *checkout, const char *base)
{
    EACH (branch, core->branches, core->branch_count)
        EACH (repo, (*branch)->repos, (*branch)->repo_count)
            if (text_equal(repo->checkout, checkout) && !strstr(repo->store, "url-") &&
                strstr(repo->store, git_format_of(base)))
                return mem_strdup(repo->store);
    return mem_printf("%016" PRIx64 "-%s.git", text_hash(checkout, strlen(checkout)),
                      git_format_of(base));
}

struct branch_repo git_next_repo(const struct branch *branch, const char *path,
                                 const char *checkout, const char *base)
{
    return (struct branch_repo){
        mem_strdup(path), mem_strdup(checkout), store_for(branch->core, checkout, base),
        mem_printf("%s-%zu", branch->id, branch->repo_count), mem_strdup(base)};
}

char *git_turn_ref(const struct branch_repo *repo, const char *name)
{
    return mem_printf("refs/turns/%s/%s", repo->key, name);
}

char *git_store_path(const struct core *core, const struct branch_repo *repo)
{
    return mem_printf("%s/repos/%s", core->paths->data, repo->store);
}

/* Written here, not by `git init`, so that branches made at once cannot race for it. */
bool git_make_store(const struct core *core, const struct branch_repo *repo,
                    const char *object_format, struct error *error)
{
    static const char head[] = "ref: refs/heads/unused\n";
    AUTO_FREE char *store = git_store_path(core, repo);
    AUTO_FREE char *head_path = mem_printf("%s/HEAD", store);
    AUTO_BUF struct buf old = {0};
    if (file_read(head_path, PATH_MAX, &old, NULL) &&
        old.length) /* a power cut may have emptied it */
        return true;
    AUTO_FREE char *objects = mem_printf("%s/objects/pack", store);
    AUTO_FREE char *refs = mem_printf("%s/refs", store);
    AUTO_FREE char *config_path = mem_printf("%s/config", store);
    AUTO_FREE char *config = mem_printf("[core]\n"
                                        "repositoryformatversion = 1\n"
                                        "bare = true\n"
                                        "hooksPath = /dev/null\n"
                                        "attributesFile = /dev/null\n"
                                        "[extensions]\n"
                                        "objectformat = %s\n",
                                        object_format);
    return file_make_dirs(objects, 0700, error) && file_make_dirs(refs, 0700, error) &&
           file_put(config_path, config, strlen(config), 0600, error) &&
           saver_flush(core->saver, config_path) &&
           file_put(head_path, head, strlen(head), 0600, error) &&
           saver_flush(core->saver, head_path);
}

char *git_ref(const struct branch_repo *repo, const char *name)
{
    return mem_printf("refs/coppice/%s/%s", repo->key, name);
}

char *git_heads(const struct branch_repo *repo)
{
    return mem_printf("refs/namespaces/%s/refs/heads/", repo->key);
}
