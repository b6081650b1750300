#include "server/recovery.h"

#include "base/log.h"
#include "base/pid_files.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

/* Follows no symlink. */
void recovery_sweep(const char *folder, const char *const *patterns, int depth, time_t before)
{
    AUTO_STRV struct strv names = file_names(folder);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *path = mem_printf("%s/%s", folder, *name);
        const char *const *pattern = patterns;
        while (*pattern && fnmatch(*pattern, *name, 0) != 0)
            pattern++;
        struct stat status;
        if ((!*pattern && !depth) || lstat(path, &status) < 0)
            continue;
        if (*pattern && status.st_mtime <= before)
            file_remove_tree(path, NULL);
        else if (!*pattern && S_ISDIR(status.st_mode))
            recovery_sweep(path, patterns, depth - 1, before);
    }
}

static void sweep_drafts(const struct paths *paths)
{
    const char *const *drafts = LIST(RECOVERY_DRAFT);
    time_t now = time(NULL);
    recovery_sweep(paths->data, drafts, 1, now);
    recovery_sweep(paths->cache, drafts, 0, now);
}

/* The lock file is a byte long while a server runs. That needs no room on the disk. */
static void mark_running(const struct server *server, bool running)
{
    if (ftruncate(server->lock, running) < 0)
        log_line("cannot mark the store as %s", running ? "open" : "closed");
}

void recovery_open(struct server *server)
{
    struct core *core = &server->core;
    AUTO_FREE char *programs = mem_printf("%s/programs", server->paths.run);
    pid_files_open(core->loop, programs);
    if (lseek(server->lock, 0, SEEK_END) > 0) {
        log_line("the last server did not stop in order; clearing up");
        sweep_drafts(core->paths);
        for (const struct feature *const *each = server->features; *each; each++)
            if ((*each)->recover)
                (*each)->recover(core);
    }
    mark_running(server, true);
}

void recovery_close(struct server *server)
{
    pid_files_close(&server->loop);
    mark_running(server, false);
}
