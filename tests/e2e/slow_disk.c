/*
 * Preloaded into the server, for a disk that does not answer: a sync waits while the file that
 * SLOW_DISK names exists. Each that the server's loop makes itself is named in SLOW_DISK.log.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void log_sync(const char *gate, int fd)
{
    char path[PATH_MAX], synced[PATH_MAX] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (readlink(path, synced, sizeof synced - 1) < 0)
        abort();
    snprintf(path, sizeof path, "%s.log", gate);
    int log = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    dprintf(log, "%s\n", synced);
    close(log);
}

int fsync(int fd)
{
    char name[16] = "";
    const char *gate = getenv("SLOW_DISK");
    prctl(PR_GET_NAME, name);
    if (gate && gettid() == getpid() && strcmp(name, "coppice-server") == 0)
        log_sync(gate, fd);
    while (gate && access(gate, F_OK) == 0)
        usleep(10000);
    return (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    return fsync(fildes);
}
