#include "access/cp.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "branch/maintenance.h"
#include "link/run.h"

#include <libgen.h>
#include <sys/stat.h>

struct copy {
    struct maintenance maintenance;
    char *host_path, *guest_path, *name;
    bool inward, root;
    struct buf skipped;
};

static void begin(struct job *job, struct copy *copy)
{
    AUTO_FREE char *source = mem_strdup(copy->inward ? copy->host_path : copy->guest_path);
    copy->name = mem_strdup(basename(source));
    if (strv_contains(&(struct strv){(char *[]){".", "..", "/"}, 3}, copy->name))
        error_set(job_error(job), "Name the file or folder itself.", "cannot copy \"%s\"",
                  copy->name);
    else if (copy->inward && lstat(copy->host_path, &(struct stat){0}) < 0)
        error_errno(job_error(job), "cannot read %s", copy->host_path);
    else if (copy->inward && text_ends(copy->host_path, "/.git/config"))
        error_set(job_error(job), "It can hold credentials.",
                  "a .git/config never enters a branch");
    else if (copy->inward && branch_is_paused(copy->maintenance.branch))
        branch_await(copy->maintenance.branch, job, BRANCH_USABLE); /* which says why not */
    else
        maintenance_begin(job, &copy->maintenance);
}

static void transfer(struct job *job, struct copy *copy)
{
    AUTO_FD int pipe = link_run_piped(
        job, maintenance_link(&copy->maintenance),
        &(struct command){LIST("sh", "-c", asset_text("src/access/cp.sh"), "copy",
                               copy->inward ? "in" : "out", copy->guest_path, copy->name),
                          .user = copy->root ? NULL : GUEST_USER,
                          .cwd = copy->maintenance.branch->workdir, .fallback_cwd = GUEST_HOME},
        (struct job_capture){"cannot copy"});
    AUTO_FREE char *folder = mem_strdup(copy->host_path);
    if (pipe >= 0 && copy->inward)
        job_spawn(job,
                  &(struct proc_spec){LIST("sh", "-c", asset_text("src/access/cp.sh"), "copy",
                                           "host", dirname(folder), copy->name),
                                      LIST("TAR_OPTIONS"), .stdout_fd = pipe},
                  (struct job_capture){"cannot copy"});
    else if (pipe >= 0)
        job_spawn(job,
                  &(struct proc_spec){LIST(PROC_SELF, "__receive", copy->name, copy->host_path),
                                      .fd3 = pipe},
                  (struct job_capture){"cannot copy", &copy->skipped});
}

static void note_skipped(struct job *job, struct copy *copy)
{
    char *rest = copy->skipped.data;
    for (const char *line; (line = strsep(&rest, "\n")) && *line;)
        job_note(job, "%s", line);
}

static void end(struct job *job, struct copy *copy)
{
    maintenance_end(job, &copy->maintenance);
}

ROUTINE(cp_steps, struct copy,
        .steps = {{NULL, begin}, {"Copying", transfer}, {NULL, note_skipped}},
        .finally = {{NULL, end}},
        .owns = {FIELD(host_path), FIELD(guest_path), FIELD(name), FIELD(skipped)});

void cp_files(struct job *job, struct branch *branch, const struct cp_request *args)
{
    const char *host = args->host_path, *guest = args->guest_path;
    if (!host || *host != '/' || !guest) {
        error_set(job_error(job), NULL, "a copy needs guest_path and an absolute host_path");
        return;
    }
    bool at_home = text_equal(guest, "~") || text_starts(guest, "~/");
    char *path = mem_printf("%s%s", at_home ? GUEST_HOME : "", *guest ? guest + at_home : ".");
    cp_steps(job,
             (struct copy){
                 {branch}, mem_strdup(host), path, .inward = args->inward, .root = args->root});
}
