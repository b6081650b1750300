#include "engine/local/vm/jail.h"

#include "base/file.h"
#include "base/sock.h"
#include "base/text.h"
#include "engine/local/common/rootfs.h"

#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ROOT STAGE "/jail"

enum { NOBODY = IDMAP_GUEST_ROOT + 65534, SPARE_FD = 100 };

static bool bring_in(const char *source, const char *path, struct error *error)
{
    AUTO_FREE char *target = mem_printf(ROOT "%s", path);
    AUTO_FREE char *parent = mem_strndup(target, strrchr(target, '/') - target);
    struct stat status;
    return (stat(source, &status) == 0 && file_make_dirs(parent, 0755, NULL) &&
            (S_ISDIR(status.st_mode) ? mkdir(target, 0755) : mknod(target, S_IFREG, 0)) == 0 &&
            mount(source, target, NULL, MS_BIND | MS_REC, NULL) == 0) ||
           error_errno(error, "cannot mount %s", source);
}

static bool make_root(const char *const *places, struct error *error)
{
    if (!file_make_dirs(ROOT, 0755, error))
        return false;
    if (mount("tmpfs", ROOT, "tmpfs", MS_NOSUID, "mode=755") < 0 || mkdir(ROOT "/proc", 0755) < 0 ||
        mount("proc", ROOT "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
        return error_errno(error, "cannot make a root folder");
    EACH_OF (path, "/usr", "/lib", "/lib64", "/etc/ld.so.cache", "/dev/null", "/dev/zero",
             "/dev/urandom")
        if (file_exists(*path) && !bring_in(*path, *path, error))
            return false;
    for (; *places; places += 2)
        if (!bring_in(places[0], places[1], error))
            return false;
    return (chdir(ROOT) == 0 && syscall(SYS_pivot_root, ".", ".") == 0 &&
            umount2(".", MNT_DETACH) == 0 && chdir("/") == 0) ||
           error_errno(error, "cannot change the root folder");
}

static bool change_id(const struct idmap *map, struct error *error)
{
    if (map)
        return idmap_enter_guest(map, error);
    return (setresgid(NOBODY, NOBODY, NOBODY) == 0 && setresuid(NOBODY, NOBODY, NOBODY) == 0) ||
           error_errno(error, "cannot become nobody");
}

/* Goes through high numbers, because a source descriptor may have a target's number. */
static void arrange_fds(const struct jail *jail)
{
    int count = 0;
    for (; jail->fds[count] >= 0; count++)
        dup2(jail->fds[count], SPARE_FD + count);
    for (int i = 0; i < count; i++)
        dup2(SPARE_FD + i, JAIL_FIRST_FD + i);
    closefrom(JAIL_FIRST_FD + count);
}

int jail_trap(int call, uint64_t mask, uint64_t value)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    bool ok = filter &&
              seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call, 1,
                               SCMP_A2(SCMP_CMP_MASKED_EQ, mask, value)) == 0 &&
              seccomp_load(filter) == 0;
    int trap = ok ? seccomp_notify_fd(filter) : -1;
    seccomp_release(filter);
    return trap;
}

static bool send_trap(const struct jail *jail, int channel, struct error *error)
{
    AUTO_FD int trap = jail->open_trap();
    return (trap >= 0 && sock_send(channel, "", 1, trap) == 1) ||
           error_errno(error, "cannot filter its system calls");
}

static void become_program(const struct jail *jail, int channel)
{
    struct error error = {0};
    dup2(jail->messages, STDOUT_FILENO);
    dup2(jail->messages, STDERR_FILENO);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (make_root(jail->places, &error) && change_id(jail->map, &error) &&
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
        (!jail->open_trap || send_trap(jail, channel, &error))) {
        arrange_fds(jail);
        execve(jail->argv[0], (char **)jail->argv, (char *[]){NULL});
        error_errno(&error, "cannot run it");
    }
    dprintf(STDERR_FILENO, "%s: %s\n", jail->argv[0], text_or(error.message, "no jail"));
    _exit(1);
}

pid_t jail_start(const struct jail *jail, struct error *error)
{
    enum { ALONE = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS };
    int ends[2] = {-1, -1};
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0
                    ? -1
                    : (pid_t)syscall(SYS_clone, ALONE | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid == 0)
        become_program(jail, ends[1]);
    if (pid < 0)
        error_errno(error, "cannot start %s", jail->argv[0]);
    file_close(&ends[1]);
    if (pid > 0 && jail->open_trap) {
        int fds[SOCK_MAX_FDS];
        size_t count = 0;
        sock_receive(ends[0], &(char){0}, 1, fds, &count);
        *jail->trap = count ? fds[0] : -1;
    }
    file_close(&ends[0]);
    return pid;
}
