#include "review/sync.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/power.h"
#include "link/run.h"
#include "review/git.h"

enum { LEFT_OUT_LIMIT = 20 };

struct look {
    struct branch *branch;
    const struct branch_repo *repo;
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

static void borrow(struct job *job, void *state)
{
    power_borrow(job, ((struct look *)state)->branch);
}

static void give_back(struct job *job, void *state)
{
    power_give_back(job, ((struct look *)state)->branch);
}

static void capture(struct job *job, void *state)
{
    struct look *look = state;
    look->scratch = mem_printf("/var/tmp/coppice-%s.git", look->repo->key);
    look->failure = mem_printf("cannot read %s in %s", look->repo->path, look->branch->name);
    link_run(job, look->branch->link,
             &(struct command){LIST("sh", "-c", asset_text("src/review/snapshot.sh"), "snapshot",
                                    look->repo->path, look->scratch),
                               .user = GUEST_USER},
             (struct run_input){0}, (struct job_capture){look->failure, &look->output});
}

static void keep_left_out(struct look *look)
{
    AUTO_FREE char *safe = text_safe(buf_text(&look->output), TEXT_KEEP_NEWLINES);
    char *rest = safe;
    for (const char *line;
         look->left_out && look->left_out->count < LEFT_OUT_LIMIT && (line = strsep(&rest, "\n"));)
        if (*line && strlen(line) < PATH_MAX)
            strv_add(look->left_out, line);
}

static void transfer(struct job *job, void *state)
{
    struct look *look = state;
    const char *key = look->repo->key;
    keep_left_out(look);
    AUTO_FD int pipe = link_run_piped(
        job, look->branch->link,
        &(struct command){LIST("git", "upload-pack", look->scratch), .user = GUEST_USER},
        (struct job_capture){look->failure, .status = &look->ignored_status});
    AUTO_STRV struct strv args = {0};
    STRV_ADD(&args, "-c", "protocol.fd.allow=always", "-c", "fetch.fsckObjects=true", "fetch", "-q",
             "--no-tags", "--prune", "--no-write-fetch-head", "--no-recurse-submodules");
    /* The guest hears of no commit but its own. */
    strv_printf(&args, "--negotiation-tip=refs/coppice/%s/*", key);
    strv_add(&args, "fd::3");
    strv_printf(&args, "+refs/heads/*:refs/namespaces/%s/refs/heads/*", key);
    strv_printf(&args, "+refs/head:refs/namespaces/%s/HEAD", key);
    strv_printf(&args, "+refs/state:refs/coppice/%s/state", key);
    if (pipe >= 0)
        git_in_store(job, look->branch->core, look->repo,
                     (struct git_call){strv_list(&args), .fd3 = pipe},
                     (struct job_capture){look->failure});
}

static void list_refs(struct job *job, void *state)
{
    struct look *look = state;
    AUTO_FREE char *heads = git_heads(look->repo);
    link_run(job, look->branch->link,
             &(struct command){LIST("rm", "-rf", look->scratch), .user = GUEST_USER},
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
        if (look->left_out && look->left_out->count < LEFT_OUT_LIMIT)
            strv_printf(look->left_out, "the git branch %s", strstr(safe, "/heads/") + 7);
    }
    if (commands.length)
        git_in_store(job, look->branch->core, look->repo,
                     (struct git_call){LIST("update-ref", "--stdin"), .input = commands.data},
                     (struct job_capture){"cannot tidy the fetched refs"});
}

void sync_repo(struct job *job, struct branch *branch, const struct branch_repo *repo,
               struct strv *left_out)
{
    static const struct step steps[] = {
        {NULL, borrow},    {"Capturing the work", capture}, {"Copying it to the host", transfer},
        {NULL, list_refs}, {NULL, drop_unprintable_refs},   {0}};
    static const struct step finally[] = {{NULL, give_back}, {0}};
    static const struct routine routine = {sizeof(struct look), steps, NULL, finally, free_look};
    *(struct look *)job_call(job, &routine) = (struct look){branch, repo, left_out};
}

struct count {
    struct branch *branch;
    bool look;
    struct strv left_out;
    struct buf tips, changes, unfetched;
    size_t next; /* repository */
    int checkout_status;
    int64_t files, added, removed, commits;
    bool uncommitted;
};

static void free_count(void *state)
{
    struct count *count = state;
    strv_free(&count->left_out);
    buf_free(&count->tips);
    buf_free(&count->changes);
    buf_free(&count->unfetched);
}

static void list_tips(struct job *job, void *state)
{
    struct count *count = *(struct count **)state;
    const struct branch_repo *repo = &count->branch->repos[count->next];
    AUTO_FREE char *heads = git_heads(repo);
    AUTO_FREE char *now = git_ref(repo, "state");
    git_in_store(job, count->branch->core, repo,
                 (struct git_call){LIST("for-each-ref", "--format=%(objectname)", heads, now)},
                 (struct job_capture){"cannot list the fetched refs", &count->tips});
    git_in_store(job, count->branch->core, repo,
                 (struct git_call){LIST("diff", "--numstat", "--no-ext-diff", "--no-textconv", "-M",
                                        repo->base, now)},
                 (struct job_capture){"cannot compare the work", &count->changes});
}

#define LIST_COMMITS "rev-list", "--no-commit-header", "--format=%ce", "--stdin"

/* Work is fetched if any ref of the checkout reaches it. */
static void ask_checkout(struct job *job, void *state)
{
    struct count *count = *(struct count **)state;
    const struct branch_repo *repo = &count->branch->repos[count->next];
    buf_printf(&count->tips, "^%s\n", repo->base);
    count->checkout_status = 1;
    if (!repo->checkout)
        return;
    AUTO_FREE char *store = git_store_path(count->branch->core, repo);
    AUTO_BUF struct buf borrowed = {0};
    buf_add_text(&borrowed, "GIT_ALTERNATE_OBJECT_DIRECTORIES=\"");
    for (const char *c = store; *c; c++)
        buf_printf(&borrowed, "\\%03o", (unsigned char)*c);
    buf_add_text(&borrowed, "/objects\"");
    git_in_checkout(job, repo->checkout,
                    (struct git_call){LIST(LIST_COMMITS, "--not", "--all"), LIST(borrowed.data),
                                      count->tips.data},
                    (struct job_capture){"cannot read the checkout", &count->unfetched,
                                         &count->checkout_status});
}

/* With the checkout gone, all work since the base is unfetched. */
static void ask_store(struct job *job, void *state)
{
    struct count *count = *(struct count **)state;
    if (count->checkout_status)
        git_in_store(job, count->branch->core, &count->branch->repos[count->next],
                     (struct git_call){LIST(LIST_COMMITS), .input = count->tips.data},
                     (struct job_capture){"cannot count the commits", &count->unfetched});
}

static void add_up(struct job *job UNUSED, void *state)
{
    struct count *count = *(struct count **)state;
    char *rest = count->changes.data;
    for (char *line; (line = strsep(&rest, "\n")) && *line; count->files++) {
        count->added += strtol(line, &line, 10);
        count->removed += strtol(line, NULL, 10);
    }
    for (const char *line = buf_text(&count->unfetched), *end; (end = strchr(line, '\n'));
         line = end + 1) {
        bool snapshot = text_starts(line, "wip@coppice.invalid\n");
        count->uncommitted |= snapshot;
        count->commits += !snapshot;
    }
    count->next++;
}

static void count_next_repo(struct job *job, void *state)
{
    static const struct step steps[] = {
        {NULL, list_tips}, {NULL, ask_checkout}, {NULL, ask_store}, {NULL, add_up}, {0}};
    static const struct routine routine = {sizeof(struct count *), steps};
    struct count *count = state;
    if (count->next == count->branch->repo_count)
        return;
    if (count->look)
        sync_repo(job, count->branch, &count->branch->repos[count->next], &count->left_out);
    *(struct count **)job_call(job, &routine) = count;
    job_repeat(job);
}

static void publish(struct job *job, void *state)
{
    struct count *count = state;
    struct branch *branch = count->branch;
    json_t *left_out = count->look ? record_pack_list(strv_list(&count->left_out))
                                   : json_incref(json_object_get(branch->work, "left_out"));
    json_decref(branch->work);
    branch->work = json_pack("{sI sI sI sI sb so?}", "files", (json_int_t)count->files, "added",
                             (json_int_t)count->added, "removed", (json_int_t)count->removed,
                             "unfetched", (json_int_t)count->commits, "uncommitted",
                             count->uncommitted, "left_out", left_out);
    AUTO_FREE char *unfetched = sync_describe_unfetched(branch->work);
    job_result(job, "work", json_incref(branch->work));
    job_result(job, "unfetched", record_pack_bytes(unfetched));
    core_changed(branch->core);
}

static void count_work(struct job *job, struct branch *branch, bool look)
{
    static const struct step steps[] = {{NULL, count_next_repo}, {NULL, publish}, {0}};
    static const struct routine routine = {sizeof(struct count), steps, .free_state = free_count};
    *(struct count *)job_call(job, &routine) = (struct count){branch, look};
}

void sync_branch(struct job *job, struct branch *branch)
{
    count_work(job, branch, true);
}

void sync_recount(struct job *job, struct branch *branch)
{
    count_work(job, branch, false);
}

char *sync_describe_unfetched(const json_t *work)
{
    AUTO_STRV struct strv parts = {0};
    AUTO_STRV struct strv left_out = {0};
    long commits = (long)record_int(work, "unfetched");
    if (commits)
        strv_printf(&parts, "%ld commit%s", commits, commits == 1 ? "" : "s");
    if (record_bool(work, "uncommitted"))
        strv_add(&parts, "uncommitted changes");
    record_unpack_list(json_object_get(work, "left_out"), &left_out);
    AUTO_FREE char *names = strv_join(&left_out, ", ");
    if (left_out.count)
        strv_printf(&parts, "work that git cannot fetch (%s)", names);
    return parts.count ? strv_join(&parts, " and ") : NULL;
}
