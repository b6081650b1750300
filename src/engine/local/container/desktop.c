#include "engine/local/container/desktop.h"

#include "base/file.h"
#include "base/record.h"
#include "base/sock.h"
#include "base/text.h"
#include "engine/local/common/kvm.h"
#include "engine/local/common/rootfs.h"
#include "guest/display.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static const struct {
    const char *key, *name;
} sockets[DESKTOP_SOCKETS] = {{"wayland", DISPLAY_WAYLAND}, {"pipewire", DISPLAY_PIPEWIRE}};

/* Root makes its own device nodes. Other users' guests need the device to be world-writable. */
static bool guest_may_open(const char *device)
{
    struct stat status;
    return stat(device, &status) == 0 && S_ISCHR(status.st_mode) &&
           (geteuid() == 0 || (status.st_mode & S_IROTH && status.st_mode & S_IWOTH));
}

bool desktop_admit(const struct machine_grants *grants, struct error *error)
{
    if (grants->kvm && file_exists(KVM_DEVICE) && !guest_may_open(KVM_DEVICE))
        return error_set(error,
                         "Run `sudo chmod 666 /dev/kvm`. To keep that, put KERNEL==\"kvm\", "
                         "MODE=\"0666\" in /etc/udev/rules.d/99-kvm.rules.",
                         "a branch has ids of its own, which may not open " KVM_DEVICE);
    AUTO_FD int kvm = grants->kvm ? kvm_open("", error) : -1;
    return !grants->kvm || kvm >= 0;
}

json_t *desktop_pack(const struct machine_grants *grants)
{
    return json_pack("{ss* ss* sb}", "wayland", grants->wayland, "pipewire", grants->pipewire,
                     "kvm", grants->kvm);
}

/* Render nodes only: a card's own node would let the guest take the screen over. */
void desktop_list_devices(const json_t *grants, struct strv *devices)
{
    if (record_bool(grants, "kvm"))
        strv_add(devices, KVM_DEVICE);
    AUTO_STRV struct strv names = {0};
    if (record_text(grants, "wayland"))
        file_list("/dev/dri", &names);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *path = mem_printf("/dev/dri/%s", *name);
        if (text_starts(*name, "renderD") && guest_may_open(path))
            strv_add(devices, path);
    }
}

/* One message, with whatever descriptors it has. False at the end. */
static bool forward(int from, int to)
{
    char bytes[64 * 1024];
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(SOCK_MAX_FDS * sizeof(int))];
    } control;
    struct iovec data = {bytes, sizeof bytes};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t got = recvmsg(from, &message, MSG_CMSG_CLOEXEC);
    if (got <= 0)
        return false;
    data.iov_len = got;
    ssize_t sent = sendmsg(to, &message, MSG_NOSIGNAL);
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    for (size_t at = 0; header && CMSG_LEN(at) < header->cmsg_len; at += sizeof(int)) {
        int fd;
        memcpy(&fd, control.space + CMSG_LEN(at), sizeof fd);
        close(fd);
    }
    return sent > 0 && file_write_fd(to, bytes + sent, got - sent);
}

/* A process for each direction, so that either may block. The branch's limits count them. */
static void relay_connection(int guest, const char *path)
{
    int host = sock_connect(path, NULL);
    pid_t other = host < 0 || fcntl(host, F_SETFL, 0) < 0 ? -1 : fork();
    while (other >= 0 && (other ? forward(guest, host) : forward(host, guest)))
        continue;
    shutdown(guest, SHUT_RDWR);
    shutdown(host, SHUT_RDWR);
    _exit(0);
}

/* Closes the monitor's descriptors, above all its lock on the machine's files. */
static void run_relay(const struct desktop *desktop, const json_t *grants, int gate)
{
    enum { SPARE_FD = 100, FIRST_FD = 3 };
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, SIG_IGN);
    close(desktop->gate);
    if (read(gate, &(char){0}, 1) < 0)
        _exit(1);
    struct pollfd fds[DESKTOP_SOCKETS];
    for (int i = 0; i < DESKTOP_SOCKETS; i++)
        fds[i] = (struct pollfd){dup2(desktop->listeners[i], SPARE_FD + i), POLLIN};
    close_range(FIRST_FD, SPARE_FD - 1, 0);
    while (poll(fds, DESKTOP_SOCKETS, -1) >= 0 || errno == EINTR) {
        for (int i = 0; i < DESKTOP_SOCKETS; i++) {
            if (fds[i].revents & ~POLLIN)
                _exit(1);
            AUTO_FD int guest = fds[i].revents ? accept(fds[i].fd, NULL, NULL) : -1;
            if (guest >= 0 && fork() == 0)
                relay_connection(guest, record_text(grants, sockets[i].key));
        }
    }
    _exit(1);
}

bool desktop_start(struct desktop *desktop, const json_t *grants, struct error *error)
{
    *desktop = (struct desktop){{-1, -1}, -1};
    if (!record_text(grants, "wayland"))
        return true;
    for (size_t i = 0; i < DESKTOP_SOCKETS; i++)
        if (record_text(grants, sockets[i].key))
            desktop->listeners[i] = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int ends[2] = {-1, -1};
    pid_t relay = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    desktop->gate = ends[1];
    if (relay == 0)
        run_relay(desktop, grants, ends[0]);
    file_close(&ends[0]);
    return relay > 0 || error_errno(error, "cannot start the display's relay");
}

static bool listen_at(int fd, const char *name, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, STAGE "/display/%s", name);
    return (bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
            chmod(address.sun_path, 0666) == 0 && listen(fd, SOMAXCONN) == 0) ||
           error_errno(error, "cannot listen on %s", address.sun_path);
}

bool desktop_attach(struct desktop *desktop, const struct strv *devices, struct buf *config,
                    struct error *error)
{
    EACH (device, devices->items, devices->count)
        buf_printf(config, "lxc.mount.entry = " STAGE "/dev/%s %s none bind,create=file 0 0\n",
                   basename(*device), *device + 1);
    if (desktop->gate < 0)
        return true;
    buf_printf(config, "lxc.mount.entry = " STAGE "/display %s none bind,create=dir 0 0\n",
               &DISPLAY_FOLDER[1]);
    bool ok = file_make_dirs(STAGE "/display", 0755, error);
    for (size_t i = 0; i < DESKTOP_SOCKETS; i++) {
        ok = ok && (desktop->listeners[i] < 0 ||
                    listen_at(desktop->listeners[i], sockets[i].name, error));
        file_close(&desktop->listeners[i]);
    }
    file_close(&desktop->gate);
    return ok;
}
