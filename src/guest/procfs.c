#include "guest/procfs.h"

#include "base/file.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

size_t procfs_read(pid_t pid, const char *file, char text[PROCFS_LIMIT])
{
    AUTO_FREE char *path = mem_printf("/proc/%d/%s", pid, file);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? 0 : read(fd, text, PROCFS_LIMIT - 1);
    text[MAX(got, 0)] = '\0';
    return MAX(got, 0);
}

bool procfs_link(pid_t pid, const char *file, char target[PROCFS_LIMIT])
{
    AUTO_FREE char *path = mem_printf("/proc/%d/%s", pid, file);
    ssize_t got = readlink(path, target, PROCFS_LIMIT - 1);
    target[MAX(got, 0)] = '\0';
    char *mark = strstr(target, " (deleted)"); /* as after an update */
    if (mark)
        *mark = '\0';
    return got > 0;
}

bool procfs_process(pid_t pid, struct process *process)
{
    /* As proc(5) numbers them. */
    enum { PPID = 4, PGRP, SESSION, TTY_NR, TPGID, NUM_THREADS = 20, SIGIGNORE = 33 };
    char text[PROCFS_LIMIT];
    procfs_read(pid, "stat", text);
    char *name = strchr(text, '('), *next = strrchr(text, ')');
    if (!name || !next || strlen(next) < strlen(") S") || next[2] == 'Z')
        return false;
    *next = '\0';
    next += strlen(") S");
    long fields[SIGIGNORE + 1];
    for (int i = PPID; i <= SIGIGNORE; i++)
        fields[i] = strtol(next, &next, 10);
    *process = (struct process){pid,
                                (pid_t)fields[PPID],
                                (pid_t)fields[PGRP],
                                (pid_t)fields[SESSION],
                                (int)fields[TTY_NR],
                                (pid_t)fields[TPGID],
                                fields[NUM_THREADS],
                                fields[SIGIGNORE] >> (SIGTSTP - 1) & 1};
    snprintf(process->name, sizeof process->name, "%.15s", name + 1);
    return true;
}

/* Each thread has its own, and launchers in Go or Rust start programs from any. */
size_t procfs_children(const struct process *process, pid_t *children, size_t most)
{
    enum { MOST_THREADS = 32 };
    AUTO_FREE char *folder = mem_printf("/proc/%d/task", process->pid);
    AUTO_STRV struct strv threads = {0};
    if (process->threads > 1 && process->threads <= MOST_THREADS)
        file_list(folder, &threads);
    else
        strv_printf(&threads, "%d", process->pid);
    size_t count = 0;
    EACH (thread, threads.items, threads.count) {
        AUTO_FREE char *file = mem_printf("task/%s/children", *thread);
        char text[PROCFS_LIMIT], *next = text;
        procfs_read(process->pid, file, text);
        while (count < most && (children[count] = (pid_t)strtol(next, &next, 10)) > 0)
            count++;
    }
    return count;
}
