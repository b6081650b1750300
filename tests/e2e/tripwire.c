/*
 * Preloaded into the server, to kill a process at an exact step of the server's work. A step is
 * each start of a program, rename and removal, and the wait that follows a start.
 *
 * The file that TRIPWIRE names holds "STEPS PID". Each step counts it down; at zero the file is
 * removed and that process is killed. With a PID of 0, the steps are those of the subprocesses that
 * make and tidy layers, and one of those is killed.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

int uv_spawn(void *loop, void *process, const void *options);

static bool just_spawned;

static bool works_on_layers;

__attribute__((constructor)) static void learn_role(int argc, char **argv)
{
    works_on_layers = argc > 2 && strcmp(argv[1], "__engine") == 0 &&
                      (strcmp(argv[2], "clone") == 0 || strcmp(argv[2], "tidy") == 0 ||
                       strcmp(argv[2], "sweep") == 0);
}

static void step(void)
{
    char name[16] = "", text[64] = "";
    const char *path = getenv("TRIPWIRE");
    prctl(PR_GET_NAME, name);
    bool is_server = strcmp(name, "coppice-server") == 0;
    int fd = path && (is_server || works_on_layers) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    char *rest = text;
    long steps = read(fd, text, sizeof text - 1) > 0 ? strtol(text, &rest, 10) : 1;
    long victim = strtol(rest, NULL, 10);
    bool counts = rest != text && is_server == (victim != 0);
    lseek(fd, 0, SEEK_SET);
    if (counts)
        dprintf(fd, "%08ld %ld\n", steps - 1, victim);
    close(fd);
    if (counts && steps <= 0 && unlinkat(AT_FDCWD, path, 0) == 0)
        kill(victim > 1 ? (pid_t)victim : getpid(), SIGKILL);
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

int renameat(int oldfd, const char *old, int newfd, const char *new)
{
    if (works_on_layers)
        step();
    return REAL(renameat)(oldfd, old, newfd, new);
}

int renameat2(int oldfd, const char *old, int newfd, const char *new, unsigned flags)
{
    if (works_on_layers)
        step();
    return REAL(renameat2)(oldfd, old, newfd, new, flags);
}

int flock(int fd, int operation)
{
    if (works_on_layers)
        step();
    return REAL(flock)(fd, operation);
}

int unlink(const char *name)
{
    if (!strstr(name, "/programs/"))
        step();
    return REAL(unlink)(name);
}
