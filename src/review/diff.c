#include "review/diff.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "review/git.h"
#include "review/shown.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct diff {
    struct work work, other;
    struct diff_request args;
    struct compared_repo entry; /* of the one that is being compared. It owns nothing */
    size_t next;                /* the index of a repository */
    char *file;
    struct commit_range whole; /* all its work */
    struct buf log, other_heads, taken;
};

static void free_diff(struct diff *diff)
{
    work_free(&diff->work);
    work_free(&diff->other);
    diff_request_free(&diff->args);
    free(diff->file);
    buf_free(&diff->log);
    buf_free(&diff->taken);
    buf_free(&diff->other_heads);
}

char *diff_new_file(const struct core *core)
{
    AUTO_FREE char *id = record_new_id();
    return mem_printf("%s/scratch/%s", core->paths->cache, id);
}

static void write_output(struct job *job, const struct core *core, const struct branch_repo *repo,
                         struct git_call call, const char *file)
{
    AUTO_FD int fd = open(file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    call.stdout_fd = fd;
    if (fd < 0)
        error_errno(job_error(job), "cannot write %s", file);
    else
        git_in_store(job, core, repo, call, (struct job_capture){"cannot compare the work"});
}

void diff_write(struct job *job, const struct core *core, const struct branch_repo *repo,
                struct diff_range range, const char *file)
{
    AUTO_FREE char *borrowed = range.other ? git_borrow_objects(core, range.other) : NULL;
    AUTO_STRV struct strv args =
        STRV_OF("-c", "core.quotePath=false", "-c", GIT_BIG_FILES, "diff-tree", "-r", "-M",
                "--patch-with-raw", "--full-index", "--no-ext-diff", "--no-textconv");
    if (range.option)
        strv_add(&args, range.option);
    STRV_ADD(&args, range.from, range.to, "--");
    for (const char *const *path = range.paths; path && *path; path++)
        strv_printf(&args, ":(literal)%s", *path);
    write_output(job, core, repo, (struct git_call){strv_list(&args), LIST(borrowed)}, file);
}

static void look(struct job *job, struct diff *diff)
{
    const struct sync_options options = {.large = diff->args.large};
    const struct sync_options *fresh = diff->args.to ? NULL : &options;
    work_open(job, &diff->work, fresh);
    if (diff->other.name)
        work_open(job, &diff->other, fresh);
}

static void find_range(struct job *job, struct diff *diff)
{
    const struct branch_repo *repo = &diff->work.repos[diff->next];
    const struct work_tips *tips = &diff->work.tips[diff->next];
    diff->whole.reason = diff->args.again ? RANGE_AGAIN : RANGE_GIVEN;
    if (diff->args.from && diff->args.to)
        snprintf(diff->whole.from, sizeof diff->whole.from, "%s", repo->base);
    else
        shown_find_range(job, diff->work.core, repo, tips->state, &diff->whole);
}

static int64_t file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

static bool choose_range(const struct diff *diff, struct diff_range *range, struct error *error)
{
    const struct branch_repo *repo = &diff->work.repos[diff->next];
    const struct work_tips *tips = &diff->work.tips[diff->next];
    *range = (struct diff_range){diff->args.since && tips->seen ? tips->seen : diff->whole.from,
                                 text_or(diff->args.to, tips->state),
                                 diff->args.ignore_space ? "--ignore-all-space" : NULL};
    for (size_t i = 0; i < diff->other.repo_count; i++) {
        if (text_equal(diff->other.repos[i].path, repo->path) ||
            (diff->other.repo_count == 1 && diff->work.repo_count == 1)) {
            range->other = &diff->other.repos[i];
            range->from = diff->other.tips[i].state;
        }
    }
    range->from = text_or(diff->args.from, range->from);
    return range->other || !diff->other.name ||
           error_set(error, "Name a repository that both have with --repo.", "%s has no %s",
                     diff->other.name, repo->path);
}

static void compare(struct job *job, struct diff *diff)
{
    const struct branch_repo *repo = &diff->work.repos[diff->next];
    const struct work_tips *tips = &diff->work.tips[diff->next];
    struct diff_range range;
    if (!choose_range(diff, &range, job_error(job)))
        return;
    diff->entry = (struct compared_repo){repo->path,  repo->checkout, diff->whole.from,
                                         tips->state, tips->head,     tips->seen,
                                         range.from,  range.to,       file_size(diff->file)};
    diff_write(job, diff->work.core, repo, range, diff->file);
    AUTO_FREE char *heads = git_heads(repo);
    if (!diff->args.to)
        git_in_store(
            job, diff->work.core, repo,
            (struct git_call){LIST("for-each-ref", "--format=%(refname:lstrip=5)", "--no-merged",
                                   tips->state, "--no-merged", repo->base, heads)},
            (struct job_capture){"cannot list the git branches", &diff->other_heads});
    buf_truncate(&diff->taken, 0);
    if (tips->has_accepts && !range.other && !diff->args.again &&
        text_equal(range.to, tips->state) && !diff->args.since)
        git_run_range(job, diff->work.core, repo, LIST("taken", range.from, range.to),
                      (struct job_capture){"cannot find what was accepted", &diff->taken});
    buf_truncate(&diff->log, 0);
    AUTO_FREE char *draft = git_ref(repo, "draft");
    if (diff->args.commits)
        git_in_store(job, diff->work.core, repo,
                     (struct git_call){LIST("log", "-z", "--reverse", "--topo-order", "-2000",
                                            "--format=%H%n%P%n%an%n%ct%n%B", tips->state, "--not",
                                            repo->base, "--ignore-missing", draft)},
                     (struct job_capture){"cannot list the commits", &diff->log});
}

static json_t *pack_commit(const char *entry, const struct work_tips *tips)
{
    enum { ENTRY_LIMIT = 16384 };
    AUTO_BUF struct buf safe = {0};
    text_add_safe(&safe, entry, MIN(strlen(entry), ENTRY_LIMIT), TEXT_KEEP_NEWLINES);
    buf_trim_end(&safe);
    char *rest = safe.data;
    const char *id = strsep(&rest, "\n");
    char *parents = strsep(&rest, "\n");
    const char *author = strsep(&rest, "\n"), *date = strsep(&rest, "\n");
    const char *parent = strsep(&parents, " ");
    return listed_commit_write_all(&(struct listed_commit){
        id, git_is_id(parent) ? parent : NULL, author, strtoll(text_or(date, ""), NULL, 10),
        text_or(rest, ""), text_equal(id, tips->state) && !text_equal(id, tips->head)});
}

static void add_taken(struct buf *listing, json_t *files)
{
    json_t *left = NULL;
    char *rest = listing->data;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        char *value = line + strlen("file ");
        if (text_starts(line, "file ")) {
            json_auto_t *empty = left = json_array();
            json_t *file = PACK(taken_file, value);
            json_object_set(file, "left", empty);
            json_array_append_new(files, file);
            continue;
        }
        for (int i = 0; i < 2; i++)
            json_array_append_new(left, json_integer(strtoll(value, &value, 10)));
    }
}

static void explain(struct job *job, const struct diff *diff)
{
    const char *name = diff->work.name;
    AUTO_STRV struct strv heads = strv_pieces(buf_text(&diff->other_heads), "\n");
    AUTO_FREE char *names = strv_name_some(&heads);
    if (heads.count)
        job_note(job, "%s has other work on the git branch%s %s; `coppice fetch %s` brings it",
                 name, heads.count > 1 ? "es" : "", names, name);
    if (diff->other.name || diff->args.since)
        return;
    if (diff->whole.reason == RANGE_BEHIND)
        job_note(job,
                 "%s has dropped commits of yours, which an accept keeps: this starts at %.10s",
                 name, diff->whole.from);
    if (diff->whole.reason == RANGE_REWORKED)
        job_note(job, "%s has changed work that you accepted, so this starts from that work", name);
    if (diff->whole.reason == RANGE_EDITED)
        job_note(
            job,
            "work that you accepted has changed in the checkout, so this has only what is new; "
            "`coppice diff %s --again` offers all of it",
            name);
}

static void note_numbering(struct job *job, const struct diff *diff, const struct branch_repo *repo,
                           const struct work_tips *tips)
{
    bool renumbered = diff->args.ignore_space || !text_equal(diff->entry.from, diff->whole.from);
    AUTO_FREE char *ref = git_ref(repo, "renumbered");
    if (renumbered != tips->renumbered)
        git_in_store(job, diff->work.core, repo,
                     (struct git_call){renumbered ? LIST("update-ref", ref, tips->state)
                                                  : LIST("update-ref", "-d", ref)},
                     (struct job_capture){"cannot note what was shown"});
}

static void report(struct job *job, struct diff *diff)
{
    const struct branch_repo *repo = &diff->work.repos[diff->next];
    const struct work_tips *tips = &diff->work.tips[diff->next++];
    diff->entry.end = file_size(diff->file);
    json_t *entry = compared_repo_write_all(&diff->entry);
    for (size_t at = 0; at < diff->log.length; at += strlen(diff->log.data + at) + 1)
        json_array_append_new(json_object_get(entry, "commits"),
                              pack_commit(diff->log.data + at, tips));
    add_taken(&diff->taken, json_object_get(entry, "taken"));
    job_result_add(job, "repos", entry);
    if (diff->args.to)
        return;
    explain(job, diff);
    if (!text_equal(tips->shown, diff->whole.to) ||
        !text_equal(tips->shown_from, diff->whole.from) || tips->rolled_back ||
        diff->whole.reason == RANGE_AGAIN)
        shown_record(job, diff->work.core, repo, &diff->whole);
    if (!diff->args.stat)
        note_numbering(job, diff, repo, tips);
    AUTO_FREE char *seen = git_ref(repo, "seen");
    if (!text_equal(tips->seen, tips->state) && !diff->args.stat && !diff->other.name)
        git_in_store(job, diff->work.core, repo,
                     (struct git_call){LIST("update-ref", seen, tips->state)},
                     (struct job_capture){"cannot note what was shown"});
}

SUBROUTINE(compare_next_steps, struct diff,
           .steps = {{NULL, find_range}, {NULL, compare}, {NULL, report}});

static void compare_next(struct job *job, struct diff *diff)
{
    const char *name = diff->args.repo;
    if (!work_has_repo(&diff->work, name, job_error(job)))
        return;
    while (diff->next < diff->work.repo_count && !work_repo_is(&diff->work.repos[diff->next], name))
        diff->next++;
    if (diff->next < diff->work.repo_count) {
        compare_next_steps(job, diff);
        job_repeat(job);
    }
}

struct marks {
    json_t *marks;
};
CODEC(marks, FIELD(marks));

const struct setting marks_setting = {"marks", marks_codec, SETTING_WITH_FILES, .bare = true};

json_t **diff_marks(const struct branch *branch)
{
    return &((struct marks *)setting_get(branch, &marks_setting))->marks;
}

static void finish(struct job *job, struct diff *diff)
{
    const struct branch *branch = branch_by_id(diff->work.core, diff->work.id);
    if (branch)
        job_result(job, "marks", json_incref(*diff_marks(branch)));
    if (!diff->args.to)
        work_recount(NULL, &diff->work);
}

static void remove_file(struct job *job UNUSED, struct diff *diff)
{
    unlink(diff->file);
}

static struct job *begin(struct core *core, const struct diff_request *args,
                         struct diff *(*steps)(struct job *, struct diff), struct error *error)
{
    struct diff diff = {.args = diff_request_copy(args), .file = diff_new_file(core)};
    const char *other = args->against;
    bool valid = work_find(&diff.work, core, args->branch, error) &&
                 (!other || work_find(&diff.other, core, other, error));
    if (!valid || !git_check_id("from", args->from, error) ||
        !git_check_id("to", args->to, error) || !git_check_id("blob", args->blob, error)) {
        free_diff(&diff);
        return NULL;
    }
    struct job *job = job_new(core->jobs, NULL, diff.work.name, NULL);
    steps(job, diff);
    job_result(job, "file", record_pack_bytes(diff.file));
    job_result(job, "repos", json_array());
    return job;
}

ROUTINE(diff_start_steps, struct diff,
        .steps = {{NULL, look}, {NULL, compare_next}, {NULL, finish}},
        .undo = {{NULL, remove_file}}, .free_state = free_diff);

struct job *diff_start(struct core *core, const struct diff_request *args, struct error *error)
{
    return begin(core, args, diff_start_steps, error);
}

static void write_blob(struct job *job, struct diff *diff)
{
    const char *name = diff->args.repo;
    const struct branch_repo *repo = diff->work.repos;
    if (!work_has_repo(&diff->work, name, job_error(job)))
        return;
    while (!work_repo_is(repo, name))
        repo++;
    write_output(job, diff->work.core, repo,
                 (struct git_call){LIST("cat-file", "blob", text_or(diff->args.blob, ""))},
                 diff->file);
}

ROUTINE(diff_read_blob_steps, struct diff, .steps = {{NULL, write_blob}},
        .undo = {{NULL, remove_file}}, .free_state = free_diff);

struct job *diff_read_blob(struct core *core, const struct diff_request *args, struct error *error)
{
    return begin(core, args, diff_read_blob_steps, error);
}
