#include "review/adopt.h"

#include "base/asset.h"
#include "base/config.h"
#include "base/text.h"
#include "branch/record.h"
#include "link/run.h"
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

static void search(struct job *job, struct adoption *adoption)
{
    const struct paths *paths = adoption->branch->core->paths;
    const struct yaml_node *searched, *by_name;
    AUTO_FREE char *plain = plain_url(adoption->url);
    AUTO_STRV struct strv roots = {0};
    const char *named = "";
    if (!config_read(paths, "host-paths", &searched, job_error(job)) ||
        !config_read(paths, "repo-paths", &by_name, job_error(job)) ||
        !yaml_read_texts(searched, &roots, job_error(job)) ||
        !yaml_read_text(yaml_get(by_name, basename(plain)), &named, job_error(job)))
        return;
    AUTO_STRV struct strv argv =
        STRV_OF("sh", "-c", asset_text("src/review/checkouts.sh"), "checkouts", basename(plain),
                text_or(adoption->folder, ""));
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
    EACH (repo, branch->repos, branch->repo_count)
        if (path ? text_equal(repo->path, path) : text_equal(repo->checkout, checkout))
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
static void add_repo(struct job *job, struct adoption *adoption)
{
    struct branch *branch = adoption->branch;
    buf_trim_end(&adoption->head);
    const char *base = git_is_id(adoption->head.data) ? adoption->head.data : NULL;
    struct branch_repo repo = {
        mem_strdup(adoption->path), NULL,
        mem_printf("url-%016" PRIx64 ".git", text_hash(adoption->url, strlen(adoption->url))),
        mem_printf("%s-%zu", branch->id, branch->repo_count), mem_strdup(base)};
    ARRAY_PUSH(branch->repos, branch->repo_count) = repo;
    if (!branch_save_in(job, branch) ||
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

static void add_remote(struct job *job, struct adoption *adoption)
{
    newest_repo(adoption)->checkout = mem_strdup(adoption->candidate.checkout);
    if (branch_save_in(job, adoption->branch))
        remote_add(job, adoption->branch, newest_repo(adoption));
}

SUBROUTINE(adoption_steps, struct adoption,
           .steps = {{NULL, search}, {NULL, add_repo}, {NULL, add_remote}});

static void try_adoption(struct job *job, struct adoption *adoption)
{
    adoption_steps(job_child(job, (struct child_job){.failure = &adoption->failure}), adoption);
}

static void report(struct job *job, struct adoption *adoption)
{
    if (adoption->failure.message)
        job_note(job, "no checkout got a remote for %s: %s", adoption->path,
                 adoption->failure.message);
    job_result(job, "branch", branch_describe(adoption->branch));
}

static void free_adoption(struct adoption *adoption)
{
    free(adoption->url);
    free(adoption->path);
    free(adoption->folder);
    buf_free(&adoption->checkouts);
    buf_free(&adoption->head);
    error_clear(&adoption->failure);
}

ROUTINE(adopt_each_steps, struct adoption, .steps = {{NULL, try_adoption}, {NULL, report}},
        .free_state = free_adoption);

static void adopt_each(struct job *job, struct adoption *all)
{
    AUTO_CATALOG struct catalog catalog = library_read(all->branch->core->paths, all->folder);
    AUTO_RECIPE struct recipe recipe = {0};
    bool found = recipe_find(&recipe, &catalog, all->branch->parent, NULL, NULL);
    for (size_t i = 0; found && i < recipe.repos.count; i++) {
        const struct repo *repo = recipe.repos.items[i];
        if (repo->url && !has_repo(all->branch, repo->path, NULL))
            adopt_each_steps(job,
                             (struct adoption){all->branch, mem_strdup(repo->url),
                                               mem_strdup(repo->path), mem_strdup(all->folder)});
    }
}

ROUTINE(adopt_clones_steps, struct adoption, .steps = {{NULL, adopt_each}},
        .free_state = free_adoption);

void adopt_clones(struct job *job, struct branch *branch, const char *folder)
{
    adopt_clones_steps(job, (struct adoption){branch, .folder = mem_strdup(folder)});
}
