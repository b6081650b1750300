#include "engine/lxc/network.h"

#include "base/file.h"
#include "engine/lxc/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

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

static void become_slirp(const char *cgroup, int gate, int ready, int messages)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    cgroup_enter_leaf(cgroup, "network");
    dup2(messages, STDERR_FILENO);
    char go;
    if (read(gate, &go, 1) != 1)
        _exit(1);
    char *program = file_find_program("slirp4netns");
    char *target = mem_printf("/proc/%d/ns/net", getppid());
    char *ready_fd = mem_printf("--ready-fd=%d", dup(ready));
    execle(program ? program : "slirp4netns", "slirp4netns", "--configure", "--mtu=" NETWORK_MTU,
           "--disable-host-loopback", "--enable-sandbox", "--enable-seccomp", "--netns-type=path",
           ready_fd, target, "tap0", NULL, (char *[]){NULL});
    perror("slirp4netns");
    _exit(1);
}

bool network_start(struct network *network, bool open, const char *cgroup, struct error *error)
{
    int gate[2] = {-1, -1}, ready[2] = {-1, -1}, messages[2] = {-1, -1};
    if (open && (pipe2(gate, O_CLOEXEC) < 0 || pipe2(ready, O_CLOEXEC) < 0 ||
                 pipe2(messages, O_CLOEXEC | O_NONBLOCK) < 0))
        return error_errno(error, "cannot create a pipe");
    if (open && fork() == 0)
        become_slirp(cgroup, gate[0], ready[1], messages[1]);
    bool ok = (unshare(CLONE_NEWNET) == 0 && (!open || file_write_fd(gate[1], "g", 1))) ||
              error_errno(error, "cannot create a network namespace");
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
    return file_poke("/proc/sys/net/ipv4/ip_forward", "1", error) &&
           file_poke("/proc/sys/net/ipv4/conf/tap0/proxy_arp", "1", error) &&
           file_poke("/proc/sys/net/ipv4/neigh/tap0/proxy_delay", "0", error);
}

void network_sample(int monitor_pid, int64_t *received, int64_t *sent)
{
    enum { SENT_BYTES_FIELD = 8 };
    AUTO_FREE char *path = mem_printf("/proc/%d/net/dev", monitor_pid);
    AUTO_BUF struct buf text = {0};
    char *next = file_read(path, 65536, &text, NULL) ? strstr(buf_text(&text), "tap0:") : NULL;
    if (!next)
        return;
    *received = strtoll(next + strlen("tap0:"), &next, 10);
    for (int field = 1; field <= SENT_BYTES_FIELD; field++)
        *sent = strtoll(next, &next, 10);
}
