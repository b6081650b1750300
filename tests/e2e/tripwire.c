/*
 * Preloaded into the server, to kill a process at an exact step of the server's work. A step is
 * each start of a program, rename and removal, and the wait that follows a start.
 *
 * The file that TRIPWIRE names holds "STEPS PID". Each step counts it down; at zero the file is
 * removed and that process is killed.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

int uv_spawn(void *loop, void *process, const void *options);

static bool just_spawned;

static void step(void)
{
    char name[16] = "", text[64] = "";
    const char *path = getenv("TRIPWIRE");
    prctl(PR_GET_NAME, name);
    int fd = path && strcmp(name, "coppice-server") == 0 ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    char *rest = text;
    long steps = read(fd, text, sizeof text - 1) > 0 ? strtol(text, &rest, 10) : 0;
    long victim = strtol(rest, NULL, 10);
    lseek(fd, 0, SEEK_SET);
    dprintf(fd, "%08ld %ld\n", steps - 1, victim);
    close(fd);
    if (steps <= 0 && victim > 1 && unlinkat(AT_FDCWD, path, 0) == 0)
        kill((pid_t)victim, SIGKILL);
}

int uv_spawn(void *loop, void *process, const void *options)
{
    step();
    just_spawned = true;
    return REAL(uv_spawn)(loop, process, options);
}

int epoll_wait(int fd, struct epoll_event *events, int maxevents, int timeout)
{
    if (just_spawned)
        step();
    just_spawned = false;
    return REAL(epoll_wait)(fd, events, maxevents, timeout);
}

int rename(const char *old, const char *new)
{
    step();
    return REAL(rename)(old, new);
}

int unlink(const char *name)
{
    if (!strstr(name, "/programs/"))
        step();
    return REAL(unlink)(name);
}
