#include "review/included.h"

#include "base/asset.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "link/run.h"
#include "review/git.h"

#include <time.h>

#define SCRIPT "sh", "-c", asset_text("src/review/included.sh"), "included"

enum { FORMAT = 1 };

struct inclusion {
    struct core *core;
    char *folder, *to_approve;
    struct buf top, listing;
    struct included_files files;
    struct branch *branch; /* with the next, only to send them */
    const char *path;
    struct buf *content; /* or only for their digest */
    int status;
};

static char *approval_path(const struct inclusion *inclusion)
{
    return mem_printf("%s/approvals/%s.json", inclusion->core->paths->data,
                      inclusion->files.digest);
}

static void find_top(struct job *job, struct inclusion *inclusion)
{
    git_in_checkout(
        job, inclusion->folder, (struct git_call){LIST("rev-parse", "--show-toplevel")},
        (struct job_capture){"cannot read the checkout", &inclusion->top, &inclusion->status});
}

static void list(struct job *job, struct inclusion *inclusion)
{
    if (inclusion->status)
        return;
    buf_truncate(&inclusion->top, inclusion->top.length - 1);
    job_spawn(job, &(struct proc_spec){LIST(SCRIPT, "list", inclusion->top.data)},
              (struct job_capture){"cannot read .worktreeinclude", &inclusion->listing});
}

static void read_listing(struct job *job UNUSED, struct inclusion *inclusion)
{
    struct buf *listing = &inclusion->listing;
    struct included_files *files = &inclusion->files;
    AUTO_BUF struct buf whole = {0};
    buf_printf(&whole, "%s\n", buf_text(&inclusion->top));
    buf_add(&whole, buf_text(listing), listing->length);
    files->digest = mem_strdup(digest_of(whole.data, whole.length).hex);
    buf_drop_front(listing, MIN(strlen(buf_text(listing)) + 1, listing->length));
    for (size_t at = 0; at < listing->length; at += strlen(listing->data + at) + 1) {
        AUTO_FREE char *name = text_safe(listing->data + at, TEXT_ONE_LINE);
        strv_add(&files->names, name);
    }
    AUTO_FREE char *path = approval_path(inclusion);
    json_auto_t *approval = record_load(path, FORMAT, NULL);
    files->approved = approval;
}

static void send_files(struct job *job, struct inclusion *inclusion)
{
    AUTO_FREE char *names = strv_name_some(&inclusion->files.names);
    if (!inclusion->files.names.count)
        return;
    if (!inclusion->files.approved) {
        job_note(job,
                 "%s did not come along: `coppice include` approves what .worktreeinclude names",
                 names);
        return;
    }
    AUTO_FD int pipe = link_run_piped(
        job, inclusion->branch->link,
        &(struct command){LIST(SCRIPT, "unpack", inclusion->path), .user = GUEST_USER},
        (struct job_capture){"cannot add the files that .worktreeinclude names"});
    if (pipe >= 0)
        job_spawn(job,
                  &(struct proc_spec){LIST(SCRIPT, "pack", inclusion->top.data),
                                      .input = inclusion->listing.data,
                                      .input_length = inclusion->listing.length, .stdout_fd = pipe},
                  (struct job_capture){"cannot read the files that .worktreeinclude names"});
}

static void approve_if_asked(struct job *job, struct inclusion *inclusion)
{
    AUTO_FREE char *folder = mem_printf("%s/approvals", inclusion->core->paths->data);
    AUTO_FREE char *path = approval_path(inclusion);
    json_auto_t *approval =
        json_pack("{so sI}", "checkout", record_pack_bytes(buf_text(&inclusion->top)), "given",
                  (json_int_t)time(NULL));
    if (text_equal(inclusion->to_approve, inclusion->files.digest))
        inclusion->files.approved = file_make_dirs(folder, 0700, job_error(job)) &&
                                    record_save(path, FORMAT, approval, job_error(job));
    else if (inclusion->to_approve)
        error_set(job_error(job), "Look at them again.", "the files have changed meanwhile");
}

static void finish(struct job *job, struct inclusion *inclusion)
{
    if (inclusion->branch)
        send_files(job, inclusion);
    else if (inclusion->content && inclusion->files.approved)
        job_spawn(job,
                  &(struct proc_spec){LIST(SCRIPT, "digest", inclusion->top.data),
                                      .input = inclusion->listing.data,
                                      .input_length = inclusion->listing.length},
                  (struct job_capture){"cannot read the files that .worktreeinclude names",
                                       inclusion->content});
    else if (!inclusion->content)
        json_object_update_new(job_info(job)->result, included_files_write_all(&inclusion->files));
}

ROUTINE(inclusion_steps, struct inclusion,
        .steps = {{NULL, find_top},
                  {NULL, list},
                  {NULL, read_listing},
                  {NULL, approve_if_asked},
                  {NULL, finish}},
        .owns = {FIELD(folder), FIELD(to_approve), FIELD(top), FIELD(listing),
                 STRUCT(files, included_files)});

void included_send(struct job *job, struct branch *branch, const struct branch_repo *repo,
                   const char *approve)
{
    AUTO_FREE char *file = mem_printf("%s/.worktreeinclude", repo->checkout);
    if (file_exists(file))
        inclusion_steps(job, (struct inclusion){branch->core, mem_strdup(repo->checkout),
                                                mem_strdup(approve), .branch = branch, repo->path});
}

void included_digest(struct job *job, struct core *core, const struct branch_repo *repo,
                     const char *approve, struct buf *out)
{
    AUTO_FREE char *file = mem_printf("%s/.worktreeinclude", repo->checkout);
    if (file_exists(file))
        inclusion_steps(job, (struct inclusion){core, mem_strdup(repo->checkout),
                                                mem_strdup(approve), .content = out});
}

void included_ask(struct job *job, struct core *core, const struct checkout_request *args)
{
    inclusion_steps(job, (struct inclusion){core, mem_strdup(text_or(args->folder, "/")),
                                            mem_strdup(args->approve)});
}
