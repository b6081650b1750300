#include "review/sync.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/record.h"
#include "link/run.h"
#include "review/attempt.h"
#include "review/git.h"
#include "review/visit.h"

#include <inttypes.h>

enum { LEFT_OUT_LIMIT = 20, PACK_FILE_LIMIT = 100, GLANCE_SECONDS = 2 };

struct look {
    struct branch *branch;
    struct branch_repo *repo;
    const struct visit *visit;
    struct strv *left_out;
    char *scratch, *failure;
    struct buf output;
    int ignored_status;
};

static void free_look(void *state)
{
    struct look *look = state;
    free(look->scratch);
    free(look->failure);
    buf_free(&look->output);
}

static void capture(struct job *job, void *state)
{
    struct look *look = state;
    look->scratch = mem_printf("/var/tmp/coppice-%s.git", look->repo->key);
    look->failure = mem_printf("cannot read %s in %s", look->repo->path, look->branch->name);
    if (!git_make_store(look->branch->core, look->repo, "sha1", job_error(job)))
        return;
    link_run(job, visit_link(look->visit),
             &(struct command){LIST("sh", "-c", asset_text("src/review/snapshot.sh"), "snapshot",
                                    look->repo->path, look->scratch,
                                    look->repo->base ? look->repo->base : ""),
                               .user = GUEST_USER},
             (struct run_input){0}, (struct job_capture){look->failure, &look->output});
}

static void keep_left_out(struct look *look)
{
    AUTO_FREE char *safe = text_safe(buf_text(&look->output), TEXT_KEEP_NEWLINES);
    char *rest = safe;
    for (const char *line; look->left_out->count < LEFT_OUT_LIMIT && (line = strsep(&rest, "\n"));)
        if (*line && strlen(line) < PATH_MAX)
            strv_add(look->left_out, line);
}

/* That store has its history from the user, and no guest may declare any of it cut short. */
static bool is_checkouts_store(const struct branch_repo *repo)
{
    const char *checkout = repo->checkout ? repo->checkout : "";
    AUTO_FREE char *name = mem_printf("%016" PRIx64, text_hash(checkout, strlen(checkout)));
    return text_starts(repo->store, name);
}

static void transfer(struct job *job, void *state)
{
    struct look *look = state;
    const char *key = look->repo->key;
    keep_left_out(look);
    AUTO_FD int pipe = link_run_piped(
        job, visit_link(look->visit),
        &(struct command){LIST("git", "upload-pack", look->scratch), .user = GUEST_USER},
        (struct job_capture){look->failure, .status = &look->ignored_status});
    AUTO_STRV struct strv args = {0};
    if (!is_checkouts_store(look->repo))
        strv_add(&args, "--update-shallow");
    /* The guest hears of no commit but its own. */
    strv_printf(&args, "--negotiation-tip=refs/coppice/%s/*", key);
    strv_add(&args, "fd::3");
    strv_printf(&args, "+refs/heads/*:refs/namespaces/%s/refs/heads/*", key);
    strv_printf(&args, "+refs/head:refs/namespaces/%s/HEAD", key);
    strv_printf(&args, "+refs/state:refs/coppice/%s/state", key);
    strv_printf(&args, "+refs/start*:refs/coppice/%s/start*", key);
    if (pipe >= 0)
        git_receive(job, look->branch->core, look->repo,
                    (struct git_call){strv_list(&args), .fd3 = pipe}, look->failure);
}

static void list_refs(struct job *job, void *state)
{
    struct look *look = state;
    AUTO_FREE char *heads = git_heads(look->repo);
    /* Nobody waits for that, unless the machine is about to be stopped. */
    const char *discard = branch_is(look->branch, BRANCH_USABLE)
                              ? "mv \"$1\" \"$1.$$\" && setsid -f rm -rf \"$1\".* >/dev/null 2>&1"
                              : "rm -rf \"$1\" \"$1\".*";
    link_run(
        job, visit_link(look->visit),
        &(struct command){LIST("sh", "-c", discard, "discard", look->scratch), .user = GUEST_USER},
        (struct run_input){0},
        (struct job_capture){look->failure, .status = &look->ignored_status});
    git_in_store(job, look->branch->core, look->repo,
                 (struct git_call){LIST("for-each-ref", "--format=%(refname)", heads)},
                 (struct job_capture){"cannot list the fetched refs", &look->output});
}

/* The user's git would print them as they are. */
static void drop_unprintable_refs(struct job *job, void *state)
{
    struct look *look = state;
    AUTO_BUF struct buf commands = {0};
    char *rest = look->output.data;
    for (const char *ref; (ref = strsep(&rest, "\n"));) {
        AUTO_FREE char *safe = text_safe(ref, TEXT_ONE_LINE);
        if (text_equal(safe, ref))
            continue;
        buf_printf(&commands, "delete %s\n", ref);
        if (look->left_out->count < LEFT_OUT_LIMIT)
            strv_printf(look->left_out, "the git branch %s", strstr(safe, "/heads/") + 7);
    }
    if (commands.length)
        git_in_store(job, look->branch->core, look->repo,
                     (struct git_call){LIST("update-ref", "--stdin"), .input = commands.data},
                     (struct job_capture){"cannot tidy the fetched refs"});
}

static json_t *pushed_commits(const struct branch *branch)
{
    return json_object_get(branch->settings, "pushed");
}

/* The base is not known yet, or moves on once the agent has merged what was pushed to it. */
static void look_for_base(struct job *job, void *state)
{
    struct look *look = state;
    const char *pushed = record_text(pushed_commits(look->branch), look->repo->path);
    AUTO_FREE char *start = git_ref(look->repo, "start");
    AUTO_FREE char *now = git_ref(look->repo, "state");
    if (look->repo->base && !pushed)
        job_return(job);
    else
        git_in_store(job, look->branch->core, look->repo,
                     (struct git_call){LIST("merge-base", pushed ? pushed : start, now)},
                     (struct job_capture){"cannot find where the work began", &look->output,
                                          pushed ? &look->ignored_status : NULL});
}

static void keep_base(struct job *job, void *state)
{
    struct look *look = state;
    json_t *pushed = pushed_commits(look->branch);
    buf_trim_end(&look->output);
    if (look->repo->base && !text_equal(record_text(pushed, look->repo->path), look->output.data))
        return;
    mem_replace(&look->repo->base, buf_text(&look->output));
    json_object_del(pushed, look->repo->path);
    branch_save(look->branch, job_error(job));
}

/* For the length of one job, since the store can go with its last branch. */
struct tidying {
    struct core *core;
    struct branch_repo store;
};

static void collect_garbage(struct job *job, void *state)
{
    const struct tidying *tidying = state;
    git_in_store(job, tidying->core, &tidying->store,
                 (struct git_call){LIST("gc", "-q", "--prune=1.week.ago", "--cruft")},
                 (struct job_capture){"cannot pack the host's copy of a repository"});
}

static void free_tidying(void *state)
{
    branch_repo_free(&((struct tidying *)state)->store);
}

/* Each look that finds something new leaves a pack. */
static void tidy_store(struct job *job UNUSED, void *state)
{
    static const struct step steps[] = {{NULL, collect_garbage}, {0}};
    static const struct routine routine = {sizeof(struct tidying), steps,
                                           .free_state = free_tidying};
    const struct look *look = state;
    struct core *core = look->branch->core;
    AUTO_FREE char *store = git_store_path(core, look->repo);
    AUTO_FREE char *packs = mem_printf("%s/objects/pack", store);
    AUTO_STRV struct strv names = {0};
    file_list(packs, &names);
    if (names.count > PACK_FILE_LIMIT && !jobs_unfinished(core->jobs, store))
        *(struct tidying *)job_call(job_new(core->jobs, store, NULL, NULL), &routine) =
            (struct tidying){core, {.store = mem_strdup(look->repo->store)}};
}

struct round {
    struct visit visit;
    struct branch_repo *repos;
    size_t count;
    bool is_last; /* before a loss */
    struct strv left_out;
    struct buf strays;
    int ignored_status;
};

static void begin_round(struct job *job, void *state)
{
    visit_begin(job, &((struct round *)state)->visit);
}

static void look_at_each(struct job *job, void *state)
{
    static const struct step steps[] = {{"Capturing the work", capture},
                                        {"Copying it to the host", transfer},
                                        {NULL, list_refs},
                                        {NULL, drop_unprintable_refs},
                                        {NULL, tidy_store},
                                        {NULL, look_for_base},
                                        {NULL, keep_base},
                                        {0}};
    static const struct routine routine = {sizeof(struct look), steps, .free_state = free_look};
    struct round *round = state;
    for (size_t i = 0; i < round->count; i++)
        *(struct look *)job_call(job, &routine) =
            (struct look){round->visit.branch, &round->repos[i], &round->visit, &round->left_out};
}

static void publish_left_out(struct job *job UNUSED, void *state)
{
    const struct round *round = state;
    struct branch *branch = round->visit.branch;
    if (!round->count || round->repos != branch->repos || round->count != branch->repo_count)
        return;
    if (!branch->work)
        branch->work = json_object();
    json_object_set_new(branch->work, "left_out", record_pack_list(strv_list(&round->left_out)));
}

static void find_strays(struct job *job, void *state)
{
    struct round *round = state;
    AUTO_STRV struct strv argv = {0};
    STRV_ADD(&argv, "sh", "-c", asset_text("src/review/strays.sh"), "strays");
    for (size_t i = 0; i < round->count; i++)
        strv_add(&argv, round->repos[i].path);
    if (round->is_last)
        link_run(job, visit_link(&round->visit),
                 &(struct command){strv_list(&argv), .user = GUEST_USER}, (struct run_input){0},
                 (struct job_capture){"cannot look for other repositories", &round->strays,
                                      &round->ignored_status});
}

static void mention_strays(struct job *job, void *state)
{
    struct round *round = state;
    char *rest = round->strays.data;
    const char *path;
    for (int i = 0; i < LEFT_OUT_LIMIT && (path = strsep(&rest, "\n")) && *path; i++)
        job_note(job, "%s has work in %.300s, which is not saved", round->visit.branch->name, path);
}

static void end_round(struct job *job, void *state)
{
    visit_end(job, &((struct round *)state)->visit);
}

static void free_round(void *state)
{
    strv_free(&((struct round *)state)->left_out);
    buf_free(&((struct round *)state)->strays);
}

static void go_round(struct job *job, struct round round)
{
    static const struct step steps[] = {{NULL, begin_round},      {NULL, look_at_each},
                                        {NULL, publish_left_out}, {NULL, find_strays},
                                        {NULL, mention_strays},   {0}};
    static const struct step finally[] = {{NULL, end_round}, {0}};
    static const struct routine routine = {sizeof(struct round), steps, NULL, finally, free_round};
    *(struct round *)job_call(job, &routine) = round;
}

void sync_repos(struct job *job, struct branch *branch, struct branch_repo *repos, size_t count)
{
    if (count)
        go_round(job, (struct round){{branch}, repos, count});
}

static void go_last_round(struct job *job, void *state)
{
    struct branch *branch = state;
    go_round(job, (struct round){{branch}, branch->repos, branch->repo_count, true});
}

struct glance {
    struct branch *branch;
    struct error ignored;
};

static void take_glance(struct job *job, void *state)
{
    struct glance *glance = state;
    if (branch_is(glance->branch, BRANCH_USABLE))
        attempt_start(job, glance->branch->core->jobs,
                      (struct attempt){go_last_round, glance->branch, .seconds = GLANCE_SECONDS,
                                       .failure = &glance->ignored});
}

static void free_glance(void *state)
{
    error_clear(&((struct glance *)state)->ignored);
}

/* With nothing to save, a branch is not worth starting or waiting long for. */
void sync_before_loss(struct job *job, struct branch *branch)
{
    static const struct step steps[] = {{NULL, take_glance}, {0}};
    static const struct routine routine = {sizeof(struct glance), steps, .free_state = free_glance};
    if (branch->repo_count)
        go_last_round(job, branch);
    else
        *(struct glance *)job_call(job, &routine) = (struct glance){branch};
}

void sync_branch(struct job *job, struct branch *branch)
{
    sync_repos(job, branch, branch->repos, branch->repo_count);
}

/* The mark is in the job's result, which is the one place where others can read it. */
void sync_mark(struct job *job, const struct branch *branch, enum sync_rank rank)
{
    job_result(job, "look", json_pack("{ss si}", "branch", branch->id, "rank", rank));
}

void sync_interrupt(const struct branch *branch, enum sync_rank rank, const char *why)
{
    struct job *job;
    for (size_t i = 0; (job = jobs_at(branch->core->jobs, i)); i++) {
        const json_t *mark = json_object_get(job_info(job)->result, "look");
        if (text_equal(record_text(mark, "branch"), branch->id) && record_int(mark, "rank") <= rank)
            job_cancel(job, why);
    }
}
