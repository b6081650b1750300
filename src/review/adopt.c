#include "review/adopt.h"

#include "base/asset.h"
#include "base/config.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/record.h"
#include "link/run.h"
#include "review/attempt.h"
#include "review/git.h"
#include "review/remote.h"
#include "template/library.h"

#include <inttypes.h>

/* HOST/PATH, without a scheme, user, port or .git. */
static char *plain_url(const char *url)
{
    const char *scheme_end = strstr(url, "://"), *host = scheme_end ? scheme_end + 3 : url;
    const char *path = host + strcspn(host, scheme_end ? "/" : ":/");
    const char *user_end = memrchr(host, '@', path - host);
    host = user_end ? user_end + 1 : host;
    AUTO_STRV struct strv parts = {0};
    strv_printf(&parts, "%.*s", (int)strcspn(host, ":/"), host);
    strv_split(&parts, path + (*path == ':'), "/");
    char *plain = strv_join(&parts, "/");
    if (text_ends(plain, ".git"))
        plain[strlen(plain) - strlen(".git")] = '\0';
    return plain;
}

bool adopt_is_same_url(const char *a, const char *b)
{
    AUTO_FREE char *left = plain_url(a);
    AUTO_FREE char *right = plain_url(b);
    return strcasecmp(left, right) == 0;
}

struct adoption {
    struct branch *branch;
    char *url, *path, *folder;
    struct buf checkouts, head;
    struct branch_repo candidate; /* only its checkout, which is within `checkouts` */
    struct error failure;
    int status;
};

static void add_folder(struct strv *argv, const char *path)
{
    bool at_home = text_starts(path, "~/") || text_equal(path, "~");
    strv_printf(argv, "%s%s", at_home ? paths_home() : "", path + at_home);
}

static void search(struct job *job, void *state)
{
    struct adoption *adoption = *(struct adoption **)state;
    AUTO_YAML struct yaml_tree *config =
        config_load(adoption->branch->core->paths, NULL, job_error(job));
    AUTO_FREE char *plain = plain_url(adoption->url);
    AUTO_STRV struct strv roots = {0};
    const char *named = "";
    if (!config || !yaml_read_texts(config_get(config, "host-paths"), &roots, job_error(job)) ||
        !yaml_read_text(yaml_get(config_get(config, "repo-paths"), basename(plain)), &named,
                        job_error(job)))
        return;
    AUTO_STRV struct strv argv = {0};
    STRV_ADD(&argv, "sh", "-c", asset_text("src/review/checkouts.sh"), "checkouts", basename(plain),
             adoption->folder ? adoption->folder : "");
    add_folder(&argv, named);
    for (size_t i = 0; i < roots.count; i++)
        add_folder(&argv, roots.items[i]);
    job_spawn(job, &(struct proc_spec){strv_list(&argv)},
              (struct job_capture){"cannot look for checkouts", &adoption->checkouts});
    /* A branch that is not started gets its base at the first look. */
    if (adoption->branch->link)
        link_run(
            job, adoption->branch->link,
            &(struct command){LIST("git", "-C", adoption->path, "rev-parse", "HEAD"),
                              .user = GUEST_USER},
            (struct run_input){0},
            (struct job_capture){"cannot read the repository", &adoption->head, &adoption->status});
}

/* A checkout has one remote for a branch, and so stands for one of its repositories. */
static bool has_repo(const struct branch *branch, const char *path, const char *checkout)
{
    for (size_t i = 0; i < branch->repo_count; i++)
        if (path ? text_equal(branch->repos[i].path, path)
                 : text_equal(branch->repos[i].checkout, checkout))
            return true;
    return false;
}

static const char *choose_checkout(struct adoption *adoption)
{
    const char *folder = NULL;
    char *rest = adoption->checkouts.data;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (*line != ' ')
            folder = line;
        else if (adopt_is_same_url(line + 1, adoption->url) &&
                 !has_repo(adoption->branch, NULL, folder))
            return folder;
    }
    return NULL;
}

static struct branch_repo *newest_repo(const struct adoption *adoption)
{
    return &adoption->branch->repos[adoption->branch->repo_count - 1];
}

/* Branches of one URL share a store. With the base in it, a look copies only what is new. */
static void add_repo(struct job *job, void *state)
{
    struct adoption *adoption = *(struct adoption **)state;
    struct branch *branch = adoption->branch;
    buf_trim_end(&adoption->head);
    const char *base = git_is_id(adoption->head.data) ? adoption->head.data : NULL;
    struct branch_repo repo = {
        mem_strdup(adoption->path), NULL,
        mem_printf("url-%016" PRIx64 ".git", text_hash(adoption->url, strlen(adoption->url))),
        mem_printf("%s-%zu", branch->id, branch->repo_count), mem_strdup(base)};
    ARRAY_PUSH(branch->repos, branch->repo_count) = repo;
    if (!branch_save(branch, job_error(job)) ||
        !git_make_store(branch->core, &repo, adoption->head.length == 64 ? "sha256" : "sha1",
                        job_error(job)))
        return;
    AUTO_FREE char *ref = git_ref(&repo, "base");
    if (base)
        git_in_store(job, branch->core, &repo, (struct git_call){LIST("update-ref", ref, base)},
                     (struct job_capture){"cannot note the base", .status = &adoption->status});
    adoption->candidate.checkout = (char *)choose_checkout(adoption);
    remote_check_name(job, &adoption->candidate, branch->name);
}

static void add_remote(struct job *job, void *state)
{
    const struct adoption *adoption = *(struct adoption **)state;
    newest_repo(adoption)->checkout = mem_strdup(adoption->candidate.checkout);
    if (branch_save(adoption->branch, job_error(job)))
        remote_add(job, adoption->branch, newest_repo(adoption));
}

static void run_adoption(struct job *job, void *adoption)
{
    static const struct step steps[] = {{NULL, search}, {NULL, add_repo}, {NULL, add_remote}, {0}};
    static const struct routine routine = {sizeof(struct adoption *), steps};
    *(struct adoption **)job_call(job, &routine) = adoption;
}

static void try_adoption(struct job *job, void *state)
{
    struct adoption *adoption = state;
    attempt_start(job, adoption->branch->core->jobs,
                  (struct attempt){run_adoption, adoption, .failure = &adoption->failure});
}

static void report(struct job *job, void *state)
{
    const struct adoption *adoption = state;
    if (adoption->failure.message)
        job_note(job, "no checkout got a remote for %s: %s", adoption->path,
                 adoption->failure.message);
    job_result(job, "branch", branch_describe(adoption->branch));
}

static void free_adoption(void *state)
{
    struct adoption *adoption = state;
    free(adoption->url);
    free(adoption->path);
    free(adoption->folder);
    buf_free(&adoption->checkouts);
    buf_free(&adoption->head);
    error_clear(&adoption->failure);
}

static void adopt_each(struct job *job, void *state)
{
    static const struct step steps[] = {{NULL, try_adoption}, {NULL, report}, {0}};
    static const struct routine routine = {sizeof(struct adoption), steps,
                                           .free_state = free_adoption};
    const struct adoption *all = state;
    AUTO_CATALOG struct catalog catalog = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    library_read(all->branch->core->paths, all->folder, &catalog);
    bool found = recipe_find(&recipe, &catalog, all->branch->parent, NULL, NULL);
    for (size_t i = 0; found && i < recipe.repos.count; i++) {
        const struct repo *repo = recipe.repos.items[i];
        if (repo->url && !has_repo(all->branch, repo->path, NULL))
            *(struct adoption *)job_call(job, &routine) =
                (struct adoption){all->branch, mem_strdup(repo->url), mem_strdup(repo->path),
                                  mem_strdup(all->folder)};
    }
}

void adopt_clones(struct job *job, struct branch *branch, const json_t *create_args)
{
    static const struct step steps[] = {{NULL, adopt_each}, {0}};
    static const struct routine routine = {sizeof(struct adoption), steps,
                                           .free_state = free_adoption};
    *(struct adoption *)job_call(job, &routine) = (struct adoption){
        branch, .folder = record_unpack_bytes(json_object_get(create_args, "folder"))};
}
