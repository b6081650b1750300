#include "review/sync.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/maintenance.h"
#include "branch/record.h"
#include "link/run.h"
#include "review/count.h"
#include "review/git.h"
#include "review/store.h"
#include "review/submodule.h"

#include <inttypes.h>

enum { LEFT_OUT_LIMIT = 20, QUICK_SCAN_SECONDS = 2 };

/* One sync of a branch: a look at each of the wanted repositories. */
struct sync_run {
    struct maintenance maintenance;
    struct branch_repo *repos; /* NULL for the branch's own, which grow as submodules get work */
    size_t count;
    struct sync_options options;
    bool is_last; /* the branch is about to be destroyed or rolled back */
    size_t next, empty_count;
    struct strv left_out, large;
    struct strv submodules; /* the paths of those with work that are not yet adopted */
    struct error refusal;   /* of the first of those */
    struct buf strays;
    int ignored_status;
};

struct look {
    struct branch *branch;
    struct branch_repo *repo;
    struct sync_run *run;
    char *scratch, *failure;
    struct buf output;
    int ignored_status;
    bool has_lfs, gone;
};

static void read_last_state(struct job *job, struct look *look)
{
    AUTO_FREE char *last = git_ref(look->repo, "state");
    look->scratch = mem_printf("/var/tmp/coppice-%s.git", look->repo->key);
    look->failure = mem_printf("cannot read %s in %s", look->repo->path, look->branch->name);
    if (git_make_store(look->branch->core, look->repo, "sha1", job_error(job)))
        git_in_store(job, look->branch->core, look->repo,
                     (struct git_call){LIST("rev-parse", "-q", "--verify", last)},
                     (struct job_capture){look->failure, &look->output, &look->ignored_status});
}

static void capture(struct job *job, struct look *look)
{
    const struct sync_options *options = &look->run->options;
    uint64_t large = 0;
    if (!options->large &&
        !git_read_size(look->branch->core, "large-file-size", "10M", &large, job_error(job)))
        return;
    buf_trim_end(&look->output);
    AUTO_STRV struct strv argv =
        STRV_OF("sh", "-c", asset_text("src/review/snapshot.sh"), "snapshot", look->repo->path,
                look->scratch, text_or(look->repo->base, ""), buf_text(&look->output));
    strv_printf(&argv, "%" PRIu64, large);
    strv_extend(&argv, options->wanted ? strv_list(options->wanted) : NULL);
    AUTO_FREE char *submodules = submodules_setting_for_guest(look->branch);
    link_run(job, maintenance_link(&look->run->maintenance),
             &(struct command){strv_list(&argv), LIST(submodules), .user = GUEST_USER},
             (struct run_input){0}, (struct job_capture){look->failure, &look->output});
}

static char *after_word(char *line, const char *word)
{
    return text_starts(line, word) && strlen(line) < PATH_MAX ? line + strlen(word) : NULL;
}

static void note_submodule(struct look *look, const char *number)
{
    const struct submodules *all = submodules_of(look->branch);
    long line;
    const char *path =
        text_parse_int(number, 1, (long)all->count, &line) ? all->submodules[line - 1].path : NULL;
    if (path && !look->run->repos && !submodule_is_adopted(look->branch, path) &&
        !strv_contains(&look->run->submodules, path))
        strv_add(&look->run->submodules, path);
}

/* snapshot.sh lists the kinds of line. */
static void read_report(struct job *job, struct look *look)
{
    struct sync_run *run = look->run;
    AUTO_FREE char *safe = text_safe(buf_text(&look->output), TEXT_KEEP_NEWLINES);
    AUTO_STRV struct strv large = {0};
    AUTO_STRV struct strv apart = {0};
    char *rest = safe, *path;
    for (char *line; (line = strsep(&rest, "\n"));) {
        run->empty_count += text_equal(line, "empty");
        look->has_lfs |= text_equal(line, "lfs");
        look->gone |= text_equal(line, "gone");
        if ((path = after_word(line, "submodule "))) {
            note_submodule(look, path);
        } else if ((path = after_word(line, "skipped ")) && run->left_out.count < LEFT_OUT_LIMIT) {
            strv_add(&run->left_out, path);
        } else if ((path = after_word(line, "apart "))) {
            strv_add(&apart, path);
        } else if ((path = after_word(line, "large "))) {
            struct text_size size = text_format_size(strtoull(path, &path, 10));
            strv_printf(&large, "%s (%s)", path + (*path == ' '), size.text);
            if (run->large.count < LEFT_OUT_LIMIT)
                strv_add(&run->large, large.items[large.count - 1]);
        }
    }
    AUTO_FREE char *large_names = strv_name_some(&large);
    AUTO_FREE char *apart_names = strv_name_some(&apart);
    if (run->options.add_notes && large.count)
        job_note(job, "too large to take unasked, so left in %s: %s; --large includes them",
                 look->branch->name, large_names);
    if (run->options.add_notes && apart.count)
        job_note(job, "left out, as it is a submodule's folder or another work tree: %s",
                 apart_names);
}

/* A checkout's store has its history from the user, so a guest may not make it shallow. */
static bool is_checkouts_store(const struct branch_repo *repo)
{
    return !strstr(repo->store, "url-");
}

static void transfer(struct job *job, struct look *look)
{
    const char *key = look->repo->key;
    read_report(job, look);
    if (look->gone) {
        submodule_forget_work(job, look->branch->core, look->repo);
        job_return(job);
        return;
    }
    const char *wait = branch_is(look->branch, BRANCH_USABLE) ? NULL : "wait";
    AUTO_FD int pipe = link_run_piped(
        job, maintenance_link(&look->run->maintenance),
        &(struct command){LIST("sh", "-c", asset_text("src/review/snapshot_serve.sh"),
                               "snapshot_serve", look->scratch, wait),
                          .user = GUEST_USER},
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

static void take_lfs(struct job *job, struct look *look)
{
    uint64_t limit = 0;
    if (!look->has_lfs || !look->repo->base ||
        !git_read_size(look->branch->core, "max-pack-size", "2G", &limit, job_error(job)))
        return;
    AUTO_FD int pipe =
        link_run_piped(job, maintenance_link(&look->run->maintenance),
                       &(struct command){LIST("sh", "-c", asset_text("src/review/lfs_serve.sh"),
                                              "lfs_serve", look->repo->path),
                                         .user = GUEST_USER},
                       (struct job_capture){look->failure, .status = &look->ignored_status});
    AUTO_FREE char *most = mem_printf("%" PRIu64, limit);
    if (pipe >= 0)
        git_run_script(job, look->branch->core, look->repo, "src/review/range.sh",
                       (struct git_call){LIST("take-lfs", most), .fd3 = pipe},
                       (struct job_capture){look->failure});
}

static void list_refs(struct job *job, struct look *look)
{
    AUTO_FREE char *heads = git_heads(look->repo);
    git_in_store(job, look->branch->core, look->repo,
                 (struct git_call){LIST("for-each-ref", "--format=%(refname)", heads)},
                 (struct job_capture){"cannot list the fetched refs", &look->output});
}

/* The user's git would print them as they are. */
static void drop_unprintable_refs(struct job *job, struct look *look)
{
    AUTO_BUF struct buf commands = {0};
    char *rest = look->output.data;
    for (const char *ref; (ref = strsep(&rest, "\n"));) {
        AUTO_FREE char *safe = text_safe(ref, TEXT_ONE_LINE);
        if (text_equal(safe, ref))
            continue;
        buf_printf(&commands, "delete %s\n", ref);
        if (look->run->left_out.count < LEFT_OUT_LIMIT)
            strv_printf(&look->run->left_out, "the git branch %s", strstr(safe, "/heads/") + 7);
    }
    if (commands.length)
        git_in_store(job, look->branch->core, look->repo,
                     (struct git_call){LIST("update-ref", "--stdin"), .input = commands.data},
                     (struct job_capture){"cannot tidy the fetched refs"});
}

struct pushes {
    json_t *pushed; /* commits, by their repository's path */
};
CODEC(pushes, FIELD(pushed));

const struct setting pushed_setting = {"pushed", pushes_codec, SETTING_INHERITED, .bare = true};

static json_t *pushed_commits(const struct branch *branch)
{
    return ((struct pushes *)setting_get(branch, &pushed_setting))->pushed;
}

void sync_note_push(struct branch *branch, const struct branch_repo *repo, const char *commit)
{
    struct pushes *pushes = setting_get(branch, &pushed_setting);
    pushes->pushed = pushes->pushed ? pushes->pushed : json_object();
    json_object_set_new(pushes->pushed, repo->path, json_string(commit));
}

/* The base is not known yet, or moves on once the agent has merged what was pushed to it. */
static void look_for_base(struct job *job, struct look *look)
{
    const char *pushed = record_text(pushed_commits(look->branch), look->repo->path);
    AUTO_FREE char *start = git_ref(look->repo, "start");
    AUTO_FREE char *now = git_ref(look->repo, "state");
    if (look->repo->base && !pushed)
        job_return(job);
    else
        git_in_store(job, look->branch->core, look->repo,
                     (struct git_call){LIST("merge-base", text_or(pushed, start), now)},
                     (struct job_capture){"cannot find where the work began", &look->output,
                                          pushed ? &look->ignored_status : NULL});
}

static void keep_base(struct job *job, struct look *look)
{
    json_t *pushed = pushed_commits(look->branch);
    buf_trim_end(&look->output);
    if (look->repo->base && !text_equal(record_text(pushed, look->repo->path), look->output.data))
        return;
    mem_replace(&look->repo->base, buf_text(&look->output));
    json_object_del(pushed, look->repo->path);
    branch_save_in(job, look->branch);
}

static void pack_store(struct job *job UNUSED, struct look *look)
{
    store_gc_if_due(look->branch->core, look->repo);
}

static void begin_sync(struct job *job, struct sync_run *run)
{
    if (!run->repos)
        run->count = run->maintenance.branch->repo_count;
    maintenance_begin(job, &run->maintenance);
}

ROUTINE(look_at_each_steps, struct look,
        .steps = {{NULL, read_last_state},
                  {"Capturing the work", capture},
                  {"Copying it to the host", transfer},
                  {NULL, take_lfs},
                  {NULL, list_refs},
                  {NULL, drop_unprintable_refs},
                  {NULL, pack_store},
                  {NULL, look_for_base},
                  {NULL, keep_base}},
        .owns = {FIELD(scratch), FIELD(failure), FIELD(output)});

static struct branch_repo *repos_of(const struct sync_run *run)
{
    return run->repos ? run->repos : run->maintenance.branch->repos;
}

static void try_adoption(struct job *job, struct sync_run *run)
{
    struct branch *branch = run->maintenance.branch;
    submodule_adopt(job_child(job, (struct child_job){.failure = &run->refusal}), branch,
                    submodule_at(branch, run->submodules.items[0]));
}

static void end_adoption(struct job *job, struct sync_run *run)
{
    AUTO_FREE char *path = mem_strdup(run->submodules.items[0]);
    AUTO_FREE char *safe = text_safe(path, TEXT_ONE_LINE);
    if (run->refusal.message)
        strv_printf(&run->left_out, "%s/", safe);
    if (run->refusal.message && run->options.add_notes)
        job_note(job, "%s", run->refusal.message);
    error_clear(&run->refusal);
    strv_remove(&run->submodules, path);
    run->count = run->maintenance.branch->repo_count;
}

SUBROUTINE(adopt_next_steps, struct sync_run,
           .steps = {{NULL, try_adoption}, {NULL, end_adoption}});

static void look_at_each(struct job *job, struct sync_run *run)
{
    if (run->submodules.count)
        adopt_next_steps(job, run);
    else if (run->next < run->count)
        look_at_each_steps(
            job, (struct look){run->maintenance.branch, &repos_of(run)[run->next++], run});
    else
        return;
    job_repeat(job);
}

static void publish_left_out(struct job *job UNUSED, struct sync_run *run)
{
    struct branch *branch = run->maintenance.branch;
    if (!run->count || run->repos)
        return;
    count_summary(branch)->synced = true;
    strv_free(&count_summary(branch)->left_out);
    strv_extend(&count_summary(branch)->left_out, strv_list(&run->left_out));
    strv_free(&count_summary(branch)->large);
    strv_extend(&count_summary(branch)->large, strv_list(&run->large));
}

static void find_strays(struct job *job, struct sync_run *run)
{
    AUTO_STRV struct strv argv = STRV_OF("sh", "-c", asset_text("src/review/strays.sh"), "strays");
    EACH (repo, repos_of(run), run->count)
        strv_add(&argv, repo->path);
    if (run->is_last || (run->options.add_notes && run->empty_count >= run->count))
        link_run(job, maintenance_link(&run->maintenance),
                 &(struct command){strv_list(&argv), .user = GUEST_USER}, (struct run_input){0},
                 (struct job_capture){"cannot look for other repositories", &run->strays,
                                      &run->ignored_status});
}

static void mention_strays(struct job *job, struct sync_run *run)
{
    char *rest = run->strays.data;
    const char *path;
    for (int i = 0; i < LEFT_OUT_LIMIT && (path = strsep(&rest, "\n")) && *path; i++)
        if (run->is_last)
            job_note(job, "%s has work in %.300s, which only the trash keeps",
                     run->maintenance.branch->name, path);
        else
            job_note(
                job,
                "%s has work in another repository: `git fetch 'coppice://%s%.300s'` brings it",
                run->maintenance.branch->name, run->maintenance.branch->name, path);
}

static void end_sync(struct job *job, struct sync_run *run)
{
    maintenance_end(job, &run->maintenance);
}

ROUTINE(sync_steps, struct sync_run,
        .steps = {{NULL, begin_sync},
                  {NULL, look_at_each},
                  {NULL, publish_left_out},
                  {NULL, find_strays},
                  {NULL, mention_strays}},
        .finally = {{NULL, end_sync}},
        .owns = {FIELD(left_out), FIELD(large), FIELD(strays), FIELD(submodules), FIELD(refusal)});

void sync_repos(struct job *job, struct branch *branch, struct branch_repo *repos, size_t count)
{
    if (count)
        sync_steps(job, (struct sync_run){{branch}, repos, count, {.large = true}});
}

static void sync_last_time(struct job *job, struct branch *branch)
{
    sync_steps(job, (struct sync_run){{branch}, .options.large = true, .is_last = true});
}

struct quick_scan {
    struct branch *branch;
    struct error ignored;
};

static void scan_quickly(struct job *job, struct quick_scan *scan)
{
    if (branch_is(scan->branch, BRANCH_USABLE))
        sync_last_time(job_child(job, (struct child_job){.seconds = QUICK_SCAN_SECONDS,
                                                         .failure = &scan->ignored}),
                       scan->branch);
}

ROUTINE(sync_before_loss_steps, struct quick_scan, .steps = {{NULL, scan_quickly}},
        .owns = {FIELD(ignored)});

/* With nothing to save, a branch is not worth starting or waiting long for. */
void sync_before_loss(struct job *job, struct branch *branch)
{
    if (branch->repo_count)
        sync_last_time(job, branch);
    else
        sync_before_loss_steps(job, (struct quick_scan){branch});
}

void sync_branch_with(struct job *job, struct branch *branch, struct sync_options options)
{
    if (branch->repo_count)
        sync_steps(job, (struct sync_run){{branch}, .options = options});
}

void sync_branch(struct job *job, struct branch *branch)
{
    sync_branch_with(job, branch, (struct sync_options){0});
}
