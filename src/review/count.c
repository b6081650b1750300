#include "review/count.h"

#include "base/record.h"
#include "base/text.h"
#include "review/git.h"
#include "review/results.h"
#include "review/shown.h"

enum { NAMES_LIMIT = 10, NAME_LENGTH = 200 };

struct count {
    struct branch *branch;
    struct work_summary sum;
    struct buf tips, changes, unfetched, dirty;
    size_t next; /* the index of a repository */
    struct commit_range range;
    int checkout_status;
};

struct work_summary *count_summary(const struct branch *branch)
{
    static const struct setting in_memory = {.codec = work_summary_codec};
    return setting_get(branch, &in_memory);
}

void count_forget(struct branch *branch)
{
    work_summary_free(count_summary(branch));
    *count_summary(branch) = (struct work_summary){0};
}

static void find_range(struct job *job, struct count *count)
{
    const struct branch_repo *repo = &count->branch->repos[count->next];
    AUTO_FREE char *now = git_ref(repo, "state");
    shown_find_range(job, count->branch->core, repo, now, &count->range);
}

/* Counting lines reads every changed file, so it is not done twice for the same commits. */
static const struct work_totals *last_totals(const struct count *count)
{
    const struct work_summary *sum = count_summary(count->branch);
    const struct work_totals *last =
        count->next < sum->total_count ? &sum->totals[count->next] : NULL;
    return last && text_equal(last->compared.from, count->range.from) &&
                   text_equal(last->compared.to, count->range.to)
               ? last
               : NULL;
}

void count_list_lines(struct job *job, const struct core *core, const struct branch_repo *repo,
                      struct commit_pair pair, struct buf *listing)
{
    git_in_store(job, core, repo,
                 (struct git_call){LIST("-c", GIT_BIG_FILES, "diff", "--numstat", "--no-ext-diff",
                                        "--no-textconv", "-M", pair.from, pair.to)},
                 (struct job_capture){"cannot compare the work", listing});
}

static void list_tips(struct job *job, struct count *count)
{
    const struct branch_repo *repo = &count->branch->repos[count->next];
    AUTO_FREE char *heads = git_heads(repo);
    AUTO_FREE char *now = git_ref(repo, "state");
    /* What was accepted whole counts as fetched, also if it was squashed. */
    AUTO_FREE char *taken = git_ref(repo, "taken");
    AUTO_FREE char *draft = git_ref(repo, "draft");
    const char *format = "--format=%(if:equals=taken)%(refname:lstrip=3)%(then)^%(end)"
                         "%(if:equals=draft)%(refname:lstrip=3)%(then)^%(end)%(objectname)";
    git_in_store(job, count->branch->core, repo,
                 (struct git_call){LIST("for-each-ref", format, heads, now, taken, draft)},
                 (struct job_capture){"cannot list the fetched refs", &count->tips});
    if (!last_totals(count))
        count_list_lines(job, count->branch->core, repo,
                         (struct commit_pair){count->range.from, count->range.to}, &count->changes);
    AUTO_FREE char *head = mem_printf("refs/namespaces/%s/HEAD", repo->key);
    git_in_store(job, count->branch->core, repo,
                 (struct git_call){LIST("diff-tree", "-r", "-z", "--name-only", head, now)},
                 (struct job_capture){"cannot compare the work", &count->dirty});
}

#define LIST_COMMITS \
    "rev-list", "--no-commit-header", "--format=%ce%x09%h %<(100,trunc)%s", "--stdin"

/* Work is fetched if any ref of the checkout reaches it. */
static void ask_checkout(struct job *job, struct count *count)
{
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
static void ask_store(struct job *job, struct count *count)
{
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
            count->sum.unfetched++;
            add_name(&count->sum.unfetched_commits, *name ? name + 1 : name);
        }
    }
    return uncommitted;
}

void count_add_up_lines(struct buf *listing, struct work_totals *totals)
{
    char *rest = listing->data;
    for (char *line; (line = strsep(&rest, "\n")) && *line; totals->files++) {
        totals->added += strtol(line, &line, 10);
        totals->removed += strtol(line, NULL, 10);
    }
}

static struct work_totals add_up_lines(struct count *count)
{
    struct work_totals totals = {{mem_strdup(count->range.from), mem_strdup(count->range.to)}};
    count_add_up_lines(&count->changes, &totals);
    return totals;
}

static void add_up(struct job *job UNUSED, struct count *count)
{
    struct work_totals totals =
        last_totals(count) ? work_totals_copy(last_totals(count)) : add_up_lines(count);
    ARRAY_PUSH(count->sum.totals, count->sum.total_count) = totals;
    count->sum.files.value += totals.files;
    count->sum.added += totals.added;
    count->sum.removed += totals.removed;
    if (add_up_commits(count)) {
        count->sum.uncommitted = true;
        for (size_t at = 0; at < count->dirty.length; at += strlen(count->dirty.data + at) + 1) {
            count->sum.dirty++;
            add_name(&count->sum.dirty_files, count->dirty.data + at);
        }
    }
    count->next++;
}

SUBROUTINE(count_next_repo_steps, struct count,
           .steps = {{NULL, find_range},
                     {NULL, list_tips},
                     {NULL, ask_checkout},
                     {NULL, ask_store},
                     {NULL, add_up}});

static void count_next_repo(struct job *job, struct count *count)
{
    if (count->next == count->branch->repo_count)
        return;
    if (!count->branch->repos[count->next].base) {
        job_return(job); /* it has not been looked at yet */
        return;
    }
    count_next_repo_steps(job, count);
    job_repeat(job);
}

static void publish(struct job *job, struct count *count)
{
    struct work_summary *sum = count_summary(count->branch);
    strv_extend(&count->sum.left_out, strv_list(&sum->left_out));
    strv_extend(&count->sum.large, strv_list(&sum->large));
    json_auto_t *before = work_summary_write_all(sum);
    json_t *now = work_summary_write_all(&count->sum);
    if (!json_equal(before, now))
        core_changed(count->branch->core);
    work_summary_free(sum);
    *sum = work_summary_read(now);
    AUTO_FREE char *unfetched = results_describe_work(sum);
    job_result(job, "work", now);
    job_result(job, "unfetched", record_pack_bytes(unfetched));
}

ROUTINE(count_work_steps, struct count, .steps = {{NULL, count_next_repo}, {NULL, publish}},
        .owns = {STRUCT(sum, work_summary), FIELD(dirty), FIELD(tips), FIELD(changes),
                 FIELD(unfetched)});

void count_work(struct job *job, struct branch *branch)
{
    if (branch->repo_count)
        count_work_steps(job, (struct count){branch, .sum.files = KNOWN(0)});
}
