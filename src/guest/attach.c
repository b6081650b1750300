#include "guest/attach.h"

#include "base/file.h"
#include "base/sock.h"
#include "guest/boot.h"
#include "guest/dhcp_client.h"
#include "guest/interface.h"
#include "guest/user.h"
#include "link/protocol.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYSTEMD_SOCKET "/run/systemd/private"

enum { POLL_US = 2000, MOST_POLLS = 15000, LEASE_WAIT_MS = 15000 };

/* Looks at the file, because process 1 may not have run exec yet. */
static bool runs_systemd(void)
{
    AUTO_FREE char *init = realpath("/sbin/init", NULL);
    return init && strstr(init, "systemd");
}

/* Until its socket exists, systemd may still mount over /run or set the host name. */
static void await_systemd(void)
{
    for (int i = 0; i < MOST_POLLS && !file_exists(SYSTEMD_SOCKET); i++)
        usleep(POLL_US);
}

static void remove_other_helpers(const char *own)
{
    AUTO_STRV struct strv names = file_names(GUEST_KEPT);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *path = mem_printf(GUEST_KEPT "/%s", *name);
        if (strncmp(*name, "helper-", strlen("helper-")) == 0 && strcmp(path, own) != 0)
            unlink(path);
    }
}

static void prepare_folders(void)
{
    AUTO_FREE char *own = realpath("/proc/self/exe", NULL);
    unlink(GUEST_HELPER);
    if (own && symlink(own, GUEST_HELPER) == 0)
        remove_other_helpers(own);
    struct user user;
    if (!user_find(GUEST_USER, &user))
        return;
    if (mkdir(GUEST_KEPT "/containers", 0711) == 0 &&
        chown(GUEST_KEPT "/containers", user.uid, user.uid) < 0)
        rmdir(GUEST_KEPT "/containers");
    user_free(&user);
}

static void await_boot(void)
{
    pid_t child = runs_systemd() ? fork() : -1;
    if (child == 0) {
        execlp("systemctl", "systemctl", "is-system-running", "--wait", NULL);
        _exit(1);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
}

/* Returns a socket on which the end of the boot is reported, as systemd would report it. */
static int watch_boot(bool open_network)
{
    int notify[2], leased[2];
    if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, notify) < 0 ||
        pipe2(leased, O_CLOEXEC) < 0)
        return -1;
    if (open_network && fork() == 0) {
        close(GUEST_LISTEN_FD);
        _exit(dhcp_client_run(leased[1]));
    }
    close(leased[1]);
    if (fork() == 0) {
        close(GUEST_LISTEN_FD);
        await_boot();
        poll(&(struct pollfd){leased[0], POLLIN}, 1, LEASE_WAIT_MS);
        _exit(!file_write_fd(notify[1], "READY=1", strlen("READY=1")));
    }
    close(leased[0]);
    close(notify[1]);
    return notify[0];
}

static int run_helper(int listener, const char *mode, const char *hostname)
{
    bool bare = strcmp(mode, "bare") == 0;
    AUTO_FD int null = open("/dev/null", O_RDWR);
    setsid();
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    file_close(&null);
    dup2(listener, GUEST_LISTEN_FD);
    close_range(GUEST_LISTEN_FD + 1, ~0U, 0);
    interface_raise("lo");
    file_poke("/proc/sys/net/ipv4/ping_group_range", "0 65535", NULL);
    if (!bare && sethostname(hostname, strlen(hostname)) < 0)
        return 1;
    /* A virtual machine boots in full all the same, and that empties /tmp under a command. */
    const char *inert = getenv("SYSTEMD_PROC_CMDLINE");
    if (bare && !(inert && *inert))
        await_boot();
    boot_prepare(bare);
    prepare_folders();
    return boot_supervise(bare ? -1 : watch_boot(strcmp(mode, "open") == 0));
}

static int connect_to_helper(const char *mode, const char *hostname, struct error *error)
{
    if (!file_make_dirs(GUEST_RUN, 0755, error))
        return -1;
    AUTO_FD int folder = open(GUEST_RUN, O_RDONLY | O_CLOEXEC);
    flock(folder, LOCK_EX);
    int fd = sock_connect(GUEST_LINK, NULL);
    if (fd >= 0)
        return fd;
    AUTO_FD int listener = sock_listen(GUEST_LINK, error);
    pid_t child = listener < 0 ? -1 : fork();
    if (child == 0)
        _exit(run_helper(listener, mode, hostname));
    return child < 0 ? -1 : sock_connect(GUEST_LINK, error);
}

int attach_link(const char *mode, const char *hostname)
{
    umask(022);
    int fd = sock_connect(GUEST_LINK, NULL);
    if (fd < 0 && runs_systemd())
        await_systemd();
    AUTO_ERROR struct error error = {0};
    fd = fd < 0 ? connect_to_helper(mode, hostname, &error) : fd;
    if (fd < 0) {
        fprintf(stderr, "%s", error.message ? error.message : "cannot fork");
        return 1;
    }
    fcntl(fd, F_SETFL, 0);
    pid_t sender = fork();
    if (sender == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        file_copy_fd(STDIN_FILENO, fd);
        _exit(shutdown(fd, SHUT_RDWR) < 0);
    }
    if (sender > 0)
        file_copy_fd(fd, STDOUT_FILENO);
    return sender < 0;
}

int attach_stand_in(void)
{
    signal(SIGPWR, _exit);
    signal(SIGRTMIN + 3, _exit);
    signal(SIGCHLD, SIG_IGN);
    for (;;)
        pause();
}
