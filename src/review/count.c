#include "review/count.h"

#include "base/record.h"
#include "base/text.h"
#include "review/git.h"
#include "review/shown.h"

enum { NAMES_LIMIT = 10, NAME_LENGTH = 200 };

struct count {
    struct branch *branch;
    struct strv commit_names, dirty_names;
    struct buf tips, changes, unfetched, dirty;
    size_t next; /* repository */
    struct range range;
    json_t *totals; /* for each repository: the commits compared, and files, added and removed */
    int checkout_status;
    int64_t files, added, removed, commits, dirty_files;
    bool uncommitted;
};

static void free_count(void *state)
{
    struct count *count = state;
    strv_free(&count->commit_names);
    strv_free(&count->dirty_names);
    json_decref(count->totals);
    buf_free(&count->dirty);
    buf_free(&count->tips);
    buf_free(&count->changes);
    buf_free(&count->unfetched);
}

static void find_range(struct job *job, void *state)
{
    struct count *count = *(struct count **)state;
    const struct branch_repo *repo = &count->branch->repos[count->next];
    AUTO_FREE char *now = git_ref(repo, "state");
    shown_find_range(job, count->branch->core, repo, now, &count->range);
}

/* Counting lines reads every changed file, so it is not done twice for the same commits. */
static json_t *last_totals(const struct count *count)
{
    json_t *last = json_array_get(json_object_get(count->branch->work, "totals"), count->next);
    return text_equal(record_text(last, "from"), count->range.from) &&
                   text_equal(record_text(last, "to"), count->range.to)
               ? last
               : NULL;
}

static void list_tips(struct job *job, void *state)
{
    struct count *count = *(struct count **)state;
    const struct branch_repo *repo = &count->branch->repos[count->next];
    AUTO_FREE char *heads = git_heads(repo);
    AUTO_FREE char *now = git_ref(repo, "state");
    /* What was accepted whole counts as fetched, also if it was squashed. */
    AUTO_FREE char *taken = git_ref(repo, "taken");
    const char *format =
        "--format=%(if:equals=taken)%(refname:lstrip=3)%(then)^%(end)%(objectname)";
    git_in_store(job, count->branch->core, repo,
                 (struct git_call){LIST("for-each-ref", format, heads, now, taken)},
                 (struct job_capture){"cannot list the fetched refs", &count->tips});
    if (!last_totals(count))
        git_in_store(
            job, count->branch->core, repo,
            (struct git_call){LIST("-c", GIT_BIG_FILES, "diff", "--numstat", "--no-ext-diff",
                                   "--no-textconv", "-M", count->range.from, count->range.to)},
            (struct job_capture){"cannot compare the work", &count->changes});
    AUTO_FREE char *head = mem_printf("refs/namespaces/%s/HEAD", repo->key);
    git_in_store(job, count->branch->core, repo,
                 (struct git_call){LIST("diff-tree", "-r", "-z", "--name-only", head, now)},
                 (struct job_capture){"cannot compare the work", &count->dirty});
}

#define LIST_COMMITS \
    "rev-list", "--no-commit-header", "--format=%ce%x09%h %<(100,trunc)%s", "--stdin"

/* Work is fetched if any ref of the checkout reaches it. */
static void ask_checkout(struct job *job, void *state)
{
    struct count *count = *(struct count **)state;
    const struct branch_repo *repo = &count->branch->repos[count->next];
    buf_printf(&count->tips, "^%s\n", repo->base);
    count->checkout_status = 1;
    if (!repo->checkout)
        return;
    AUTO_FREE char *borrowed = git_borrow_objects(count->branch->core, repo);
    git_in_checkout(
        job, repo->checkout,
        (struct git_call){LIST(LIST_COMMITS, "--not", "--all"), LIST(borrowed), count->tips.data},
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

static void add_name(struct strv *names, const char *name)
{
    AUTO_BUF struct buf safe = {0};
    text_add_safe(&safe, name, MIN(strlen(name), NAME_LENGTH), TEXT_ONE_LINE);
    buf_trim_end(&safe);
    if (names->count < NAMES_LIMIT)
        strv_add(names, buf_text(&safe));
}

/* Returns whether the commit of uncommitted work is among them. */
static bool add_up_commits(struct count *count)
{
    bool uncommitted = false;
    char *rest = count->unfetched.data;
    for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *name = strchrnul(line, '\t'), *subject = strchrnul(name, ' ');
        if (text_starts(line, GIT_WIP_EMAIL "\t")) {
            uncommitted = true;
        } else if (!text_starts(subject, " index on ") && /* the other parts of a stash */
                   !text_starts(subject, " untracked files on ")) {
            count->commits++;
            add_name(&count->commit_names, *name ? name + 1 : name);
        }
    }
    return uncommitted;
}

static json_t *add_up_lines(struct count *count)
{
    json_int_t files = 0, added = 0, removed = 0;
    char *rest = count->changes.data;
    for (char *line; (line = strsep(&rest, "\n")) && *line; files++) {
        added += strtol(line, &line, 10);
        removed += strtol(line, NULL, 10);
    }
    return json_pack("{ss ss sI sI sI}", "from", count->range.from, "to", count->range.to, "files",
                     files, "added", added, "removed", removed);
}

static void add_up(struct job *job UNUSED, void *state)
{
    struct count *count = *(struct count **)state;
    json_t *totals = last_totals(count) ? json_incref(last_totals(count)) : add_up_lines(count);
    json_array_append_new(count->totals, totals);
    count->files += record_int(totals, "files");
    count->added += record_int(totals, "added");
    count->removed += record_int(totals, "removed");
    if (add_up_commits(count)) {
        count->uncommitted = true;
        for (size_t at = 0; at < count->dirty.length; at += strlen(count->dirty.data + at) + 1) {
            count->dirty_files++;
            add_name(&count->dirty_names, count->dirty.data + at);
        }
    }
    count->next++;
}

static void count_next_repo(struct job *job, void *state)
{
    static const struct step steps[] = {{NULL, find_range}, {NULL, list_tips}, {NULL, ask_checkout},
                                        {NULL, ask_store},  {NULL, add_up},    {0}};
    static const struct routine routine = {sizeof(struct count *), steps};
    struct count *count = state;
    if (count->next == count->branch->repo_count)
        return;
    if (!count->branch->repos[count->next].base) {
        job_return(job); /* it has not been looked at yet */
        return;
    }
    *(struct count **)job_call(job, &routine) = count;
    job_repeat(job);
}

static void publish(struct job *job, void *state)
{
    struct count *count = state;
    struct branch *branch = count->branch;
    json_t *work =
        json_pack("{sI sI sI sI sb sI so so sO?}", "files", (json_int_t)count->files, "added",
                  (json_int_t)count->added, "removed", (json_int_t)count->removed, "unfetched",
                  (json_int_t)count->commits, "uncommitted", count->uncommitted, "dirty",
                  (json_int_t)count->dirty_files, "unfetched_commits",
                  record_pack_list(strv_list(&count->commit_names)), "dirty_files",
                  record_pack_list(strv_list(&count->dirty_names)), "left_out",
                  json_object_get(branch->work, "left_out"));
    json_object_set(work, "totals", count->totals);
    if (!json_equal(work, branch->work))
        core_changed(branch->core);
    json_decref(branch->work);
    branch->work = work;
    AUTO_FREE char *unfetched = count_describe(work);
    job_result(job, "work", json_incref(work));
    job_result(job, "unfetched", record_pack_bytes(unfetched));
}

void count_work(struct job *job, struct branch *branch)
{
    static const struct step steps[] = {{NULL, count_next_repo}, {NULL, publish}, {0}};
    static const struct routine routine = {sizeof(struct count), steps, .free_state = free_count};
    if (branch->repo_count)
        *(struct count *)job_call(job, &routine) = (struct count){branch, .totals = json_array()};
}

char *count_describe(const json_t *work)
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

static void list_some(const json_t *names, int64_t total, const char *label, struct strv *lines)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        strv_printf(lines, "%-10s %s", label, json_string_value(json_array_get(names, i)));
    if (total > (int64_t)json_array_size(names))
        strv_printf(lines, "%-10s and %ld more", "", (long)(total - json_array_size(names)));
}

void count_list(const json_t *work, struct strv *lines)
{
    list_some(json_object_get(work, "unfetched_commits"), record_int(work, "unfetched"), "commit",
              lines);
    list_some(json_object_get(work, "dirty_files"), record_int(work, "dirty"), "dirty", lines);
    list_some(json_object_get(work, "left_out"), 0, "not saved", lines);
}
