#include "engine/local/common/network.h"

#include "base/file.h"
#include "base/text.h"
#include "guest/interface.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define TAP "tap0"

enum { SLIRP_MEMORY = 512 << 20, RESTART_US = 500 * 1000 };

bool network_available(struct error *error)
{
    AUTO_FREE char *program = file_find_program("slirp4netns");
    if (!program)
        return error_set(error, "Install the package slirp4netns, or use --airgap.",
                         "an open network needs slirp4netns, which is not installed");
    if (access("/dev/net/tun", R_OK | W_OK) < 0)
        return error_set(error,
                         "Run `sudo chmod 666 /dev/net/tun`, its usual mode, or use --airgap.",
                         "an open network needs /dev/net/tun: %s", strerror(errno));
    return true;
}

static void become_slirp(pid_t monitor, int ready)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char *program = file_find_program("slirp4netns");
    char *target = mem_printf("/proc/%d/ns/net", monitor);
    char *ready_fd = mem_printf("--ready-fd=%d", dup(ready));
    execle(text_or(program, "slirp4netns"), "slirp4netns", "--mtu=" NETWORK_MTU,
           "--disable-host-loopback", "--enable-sandbox", "--enable-seccomp", "--netns-type=path",
           ready_fd, target, TAP, NULL, (char *[]){NULL});
    perror("slirp4netns");
    _exit(1);
}

/* Tells the monitor whether the first one came up. Nobody waits for the later ones. */
static void keep_slirp(const struct cgroups *cgroups, int millicpus, int gate, int ready,
                       int messages)
{
    enum { GATE = 3, READY = 4, SPARE_FD = 100 };
    pid_t monitor = getppid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(messages, STDERR_FILENO);
    dup2(ready, SPARE_FD);
    dup2(gate, GATE);
    dup3(SPARE_FD, READY, O_CLOEXEC);
    closefrom(READY + 1);
    struct error error = {0};
    if (!cgroups_enter_aside(cgroups, &(struct limits){millicpus, SLIRP_MEMORY}, &error)) {
        dprintf(STDERR_FILENO, "%s", error.message);
        _exit(1);
    }
    if (read(GATE, &(char){0}, 1) != 1)
        _exit(1);
    close(GATE);
    for (int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);; usleep(RESTART_US)) {
        pid_t slirp = fork();
        if (slirp == 0)
            become_slirp(monitor, READY);
        dup3(nowhere, READY, O_CLOEXEC);
        dup2(nowhere, STDERR_FILENO);
        waitpid(slirp, NULL, 0);
    }
}

int network_open_tap(const char *device, const char *name, int flags)
{
    struct ifreq tap = {.ifr_flags = (short)(IFF_TAP | IFF_NO_PI | flags)};
    snprintf(tap.ifr_name, sizeof tap.ifr_name, "%s", name);
    AUTO_FD int fd = open(device, O_RDWR | O_CLOEXEC);
    return fd >= 0 && ioctl(fd, TUNSETIFF, &tap) == 0 ? file_take(&fd) : -1;
}

/* The device is ours and not slirp4netns's, so it keeps its routes when that is started again. */
static bool make_tap(struct error *error)
{
    AUTO_FD int tap = network_open_tap("/dev/net/tun", TAP, 0);
    if (tap < 0 || ioctl(tap, TUNSETPERSIST, 1) < 0 || !interface_raise("lo") ||
        !interface_connect(TAP, NETWORK_ROUTER, NETWORK_GATEWAY,
                           (int)strtol(NETWORK_MTU, NULL, 10)) ||
        !interface_route_all(TAP, NETWORK_GATEWAY))
        return error_errno(error, "cannot make the branch's network device");
    return file_poke("/proc/sys/net/ipv4/ip_forward", "1", error) &&
           file_poke("/proc/sys/net/ipv4/conf/" TAP "/proxy_arp", "1", error) &&
           file_poke("/proc/sys/net/ipv4/neigh/" TAP "/proxy_delay", "0", error);
}

bool network_start(struct network *network, bool open, const struct cgroups *cgroups,
                   const struct limits *limits, struct error *error)
{
    int gate[2] = {-1, -1}, ready[2] = {-1, -1}, messages[2] = {-1, -1};
    if (open && (pipe2(gate, O_CLOEXEC) < 0 || pipe2(ready, O_CLOEXEC) < 0 ||
                 pipe2(messages, O_CLOEXEC | O_NONBLOCK) < 0))
        return error_errno(error, "cannot create a pipe");
    pid_t keeper = open ? fork() : 1;
    if (keeper < 0)
        return error_errno(error, "cannot start slirp4netns");
    if (keeper == 0)
        keep_slirp(cgroups, limits->millicpus, gate[0], ready[1], messages[1]);
    bool ok =
        (unshare(CLONE_NEWNET) == 0 || error_errno(error, "cannot create a network namespace")) &&
        (!open || make_tap(error));
    if (ok && open)
        file_write_fd(gate[1], "g", 1);
    file_close(&gate[0]);
    file_close(&gate[1]);
    file_close(&ready[1]);
    file_close(&messages[1]);
    *network = (struct network){ready[0], messages[0]};
    return ok;
}

bool network_wait(struct network *network, struct error *error)
{
    char sign;
    if (network->ready < 0)
        return true;
    if (read(network->ready, &sign, 1) != 1) {
        AUTO_BUF struct buf text = {0};
        file_read_fd(network->messages, 4096, &text);
        buf_trim_end(&text);
        return error_set(error, "Run `coppice doctor`, or use --airgap.", "slirp4netns failed: %s",
                         buf_text(&text));
    }
    file_close(&network->ready);
    return true;
}

void network_sample(int monitor_pid, int64_t *received, int64_t *sent)
{
    enum { SENT_BYTES_FIELD = 8 };
    AUTO_FREE char *path = mem_printf("/proc/%d/net/dev", monitor_pid);
    AUTO_BUF struct buf text = {0};
    char *next = file_read(path, 65536, &text, NULL) ? strstr(buf_text(&text), TAP ":") : NULL;
    if (!next)
        return;
    *received = strtoll(next + strlen(TAP ":"), &next, 10);
    for (int field = 1; field <= SENT_BYTES_FIELD; field++)
        *sent = strtoll(next, &next, 10);
}
