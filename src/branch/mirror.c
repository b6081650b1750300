#include "branch/mirror.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/loop.h"
#include "base/text.h"
#include "engine/exposure.h"
#include "link/run.h"

#include <inttypes.h>
#include <sys/stat.h>

enum { CHECK_MS = 60000, COPY_MS = 3600000 };

struct mirror {
    struct branch *branch;
    const struct machine_mount *mount;
    int status, tar_status;
    uv_timer_t *deadline;
};

bool mirror_is_needed(const struct branch *branch)
{
    return !branch->engine->can.host_folders && branch->mount_count && !branch->bare;
}

/* The guest decides whether our commands end, and the job may be one that cannot be cancelled. */
static void on_deadline(uv_timer_t *timer)
{
    branch_drop_link(((struct mirror *)timer->data)->branch,
                     "it does not finish mounting a folder");
}

static void free_mirror(struct mirror *mirror)
{
    loop_drop(mirror->deadline);
}

static void check(struct job *job, struct mirror *mirror)
{
    mirror->deadline = loop_timer(job_loop(job), mirror);
    uv_timer_start(mirror->deadline, on_deadline, CHECK_MS, 0);
    link_run(job, mirror->branch->link,
             &(struct command){LIST("sh", "-c", asset_text("src/branch/mirror.sh"), "mirror",
                                    "check", mirror->mount->target)},
             (struct run_input){0},
             (struct job_capture){"cannot look for a mount", .status = &mirror->status});
}

/* tar leaves sockets out by itself, and follows no symlink. */
static void add_exclusions(const struct strv *hidden, const char *folder, struct strv *argv)
{
    for (const char *const *pattern = exposure_secret_files; *pattern; pattern++)
        strv_printf(argv, "--exclude=%s", *pattern);
    STRV_ADD(argv, "--anchored", "--no-wildcards");
    AUTO_FREE char *inside = mem_printf("%s/", folder[1] ? folder : "");
    for (size_t i = 0; i < hidden->count; i++) {
        AUTO_FREE char *path = realpath(hidden->items[i], NULL);
        if (path && text_starts(path, inside))
            strv_printf(argv, "--exclude=./%s", path + strlen(inside));
    }
}

static void send_copy(struct job *job, struct mirror *mirror)
{
    const struct machine_mount *mount = mirror->mount;
    AUTO_FREE char *source = realpath(mount->source, NULL);
    struct stat status;
    if (!mirror->status || !source || stat(source, &status) < 0) /* the branch starts without it */
        return;
    /* It was resolved when it was chosen, so any other answer is a symlink put there since. */
    if (!text_equal(source, mount->source)) {
        error_set(job_error(job), NULL, "cannot mount %s, which no branch may see", source);
        return;
    }
    AUTO_STRV struct strv hidden = {0};
    exposure_hidden_folders(mirror->branch->core->paths, &hidden);
    if (!exposure_allows(source, &hidden, job_error(job)))
        return;
    uv_timer_start(mirror->deadline, on_deadline, COPY_MS, 0);
    bool is_folder = S_ISDIR(status.st_mode);
    AUTO_STRV struct strv argv = STRV_OF("tar", "-c", "--ignore-failed-read", "--warning=none");
    if (is_folder) {
        add_exclusions(&hidden, source, &argv);
        STRV_ADD(&argv, "-C", source, ".");
    } else {
        STRV_ADD(&argv, "--absolute-names", "--transform=s/.*/file/", source);
    }
    AUTO_FREE char *name =
        mem_printf("%016" PRIx64, text_hash(mount->target, strlen(mount->target)));
    job_label(job, "Copying %s", mount->source);
    AUTO_FD int pipe = link_run_piped(
        job, mirror->branch->link,
        &(struct command){LIST("sh", "-c", asset_text("src/branch/mirror.sh"), "mirror",
                               is_folder ? "folder" : "file", mount->target, name,
                               mount->overlay ? "overlay" : "readonly")},
        (struct job_capture){"cannot mount a copy of a host folder"});
    /* A file that changes meanwhile is no reason to fail, and a broken archive fails the above. */
    if (pipe >= 0)
        job_spawn(job,
                  &(struct proc_spec){strv_list(&argv), LIST("TAR_OPTIONS"), .stdout_fd = pipe},
                  (struct job_capture){"cannot read a host folder", .status = &mirror->tar_status});
}

ROUTINE(mirror_mounts_steps, struct mirror, .steps = {{NULL, check}, {NULL, send_copy}},
        .free_state = free_mirror);

void mirror_mounts(struct job *job, struct branch *branch)
{
    for (size_t i = 0; mirror_is_needed(branch) && i < branch->mount_count; i++)
        mirror_mounts_steps(job, (struct mirror){branch, &branch->mounts[i]});
}
