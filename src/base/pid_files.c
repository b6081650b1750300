/* An entry is a symlink named after the pid, so it needs no disk block. It reads "ACTION STAMP". */
#include "base/pid_files.h"

#include "base/file.h"
#include "base/text.h"

#include <unistd.h>

enum { TIMEOUT_MS = 10000, POLL_MS = 5, FIELDS_TO_START_TIME = 19 };
enum { ACTION_KILL = 'e', ACTION_WAIT = 'f' };

/* Its start time and the boot's id, which differ if the pid is reused. NULL if it has ended. */
static char *start_stamp(int pid)
{
    AUTO_FREE char *path = mem_printf("/proc/%d/stat", pid);
    AUTO_BUF struct buf status = {0};
    AUTO_BUF struct buf boot = {0};
    AUTO_STRV struct strv fields = {0};
    file_read(path, 4096, &status, NULL);
    const char *after_name = strrchr(buf_text(&status), ')');
    strv_split(&fields, after_name ? after_name + 1 : "", " ");
    if (fields.count <= FIELDS_TO_START_TIME || text_equal(fields.items[0], "Z"))
        return NULL;
    file_read("/proc/sys/kernel/random/boot_id", 64, &boot, NULL);
    return mem_printf("%s-%.8s", fields.items[FIELDS_TO_START_TIME], buf_text(&boot));
}

/* What to do with the process, or 0 if it is no longer running. */
static char look_up(const char *folder, const char *name, long *pid)
{
    AUTO_FREE char *path = mem_printf("%s/%s", folder, name);
    char entry[64] = "";
    if (!text_parse_int(name, 2, INT_MAX, pid) || readlink(path, entry, sizeof entry - 1) < 3)
        return 0;
    AUTO_FREE char *stamp = start_stamp((int)*pid);
    return text_equal(stamp, entry + 2) ? entry[0] : '\0';
}

/* Signals those marked ACTION_KILL. Returns whether any process, marked or not, is running. */
static bool signal_all(const char *folder, const struct strv *names, int number)
{
    bool any = false;
    for (size_t i = 0; i < names->count; i++) {
        long pid;
        char action = look_up(folder, names->items[i], &pid);
        if (action == ACTION_KILL)
            kill((pid_t)-pid, number);
        any |= action != 0;
    }
    return any;
}

void pid_files_open(uv_loop_t *loop, const char *folder)
{
    AUTO_STRV struct strv names = file_names(folder);
    signal_all(folder, &names, SIGTERM);
    for (int waited = 0; waited < TIMEOUT_MS && signal_all(folder, &names, 0); waited += POLL_MS)
        usleep(POLL_MS * 1000);
    signal_all(folder, &names, SIGKILL);
    file_remove_tree(folder, NULL);
    file_make_dirs(folder, 0700, NULL);
    loop->data = mem_strdup(folder);
}

void pid_files_close(uv_loop_t *loop)
{
    rmdir(loop->data);
    free(loop->data);
    loop->data = NULL;
}

void pid_files_add(uv_loop_t *loop, int pid, bool must_finish)
{
    AUTO_FREE char *stamp = loop->data ? start_stamp(pid) : NULL;
    if (!stamp)
        return;
    AUTO_FREE char *path = mem_printf("%s/%d", (const char *)loop->data, pid);
    AUTO_FREE char *entry = mem_printf("%c %s", must_finish ? ACTION_WAIT : ACTION_KILL, stamp);
    if (symlink(entry, path) < 0)
        return; /* it then ends by itself, as its pipes are closed */
}

void pid_files_remove(uv_loop_t *loop, int pid)
{
    AUTO_FREE char *path = loop->data ? mem_printf("%s/%d", (const char *)loop->data, pid) : NULL;
    if (path)
        unlink(path);
}
