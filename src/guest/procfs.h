/* Reading /proc. A process that has gone reads as nothing. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum { PROCFS_LIMIT = 4096 };

struct process {
    pid_t pid, parent, group, session;
    int terminal; /* its device number, or 0 */
    pid_t front;  /* that terminal's foreground group */
    long threads;
    bool controls_jobs; /* as an interactive shell does */
    char name[16];
};

bool procfs_process(pid_t pid, struct process *process);
/* Only the start of /proc/PID/FILE, with a NUL after it. Returns its length. */
size_t procfs_read(pid_t pid, const char *file, char text[PROCFS_LIMIT]);
bool procfs_link(pid_t pid, const char *file, char target[PROCFS_LIMIT]);
size_t procfs_children(const struct process *process, pid_t *children, size_t most);
