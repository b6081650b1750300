#include "guest/serial.h"

#include "base/file.h"
#include "base/sock.h"
#include "link/carrier.h"
#include "link/protocol.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PORTS "/sys/class/virtio-ports"

enum { RETRY_US = 5000, RESTART_US = 100 * 1000, FILES_PER_MS = 100 };

/* The driver learns of the port, and then that the host has it open, a little after it loads. */
static int open_port(void)
{
    for (;; usleep(RETRY_US)) {
        AUTO_STRV struct strv names = file_names(PORTS);
        AUTO_FREE char *path = mem_printf("/dev/%s", names.count ? names.items[0] : "none");
        AUTO_FD int fd = open(path, O_RDWR | O_CLOEXEC);
        struct pollfd state = {fd, POLLOUT};
        if (fd >= 0 && poll(&state, 1, 0) > 0 && state.revents == POLLOUT)
            return file_take(&fd);
    }
}

/* Reads up to the end of the host's echo, and no further. */
static bool greet(int port)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    AUTO_BUF struct buf hello = {0};
    frame_add(&hello, 0, CARRIER_HELLO, &now, sizeof now);
    if (!file_write_fd(port, hello.data, hello.length))
        return false;
    char last[sizeof now] = "";
    while (memcmp(last, hello.data + FRAME_HEADER, sizeof last) != 0) {
        memmove(last, last + 1, sizeof last - 1);
        if (read(port, &last[sizeof last - 1], 1) != 1)
            return false;
    }
    return fcntl(port, F_SETFL, O_NONBLOCK) == 0;
}

static void on_control(struct carrier *carrier, const struct frame *frame)
{
    if (frame->type == CARRIER_OPEN)
        carrier_attach(carrier, sock_connect(carrier->user, NULL), frame->stream);
    else if (frame->type == CARRIER_POWER_OFF)
        kill(1, GUEST_POWER_OFF);
}

static int carry(const char *link_path)
{
    struct carrier carrier = {open_port(), -1, on_control, (void *)link_path};
    struct pollfd fds[CARRIER_FDS];
    for (bool open = greet(carrier.port); open;) {
        carrier_prepare(&carrier, fds);
        open = poll(fds, CARRIER_FDS, -1) <= 0 || carrier_work(&carrier, fds);
    }
    carrier_close(&carrier);
    return 1;
}

static long count_files(void)
{
    AUTO_BUF struct buf counts = {0};
    file_read("/proc/sys/fs/inode-nr", 256, &counts, NULL);
    return strtol(buf_text(&counts), NULL, 10);
}

/* `fixed` counts the inodes that survived the last drop, such as a tmpfs's: not the host's. */
static void shed_files(long most_files, long *fixed)
{
    long cached = count_files();
    *fixed = MIN(*fixed, cached);
    if (cached - *fixed > most_files / 2 && file_poke("/proc/sys/vm/drop_caches", "3", NULL))
        *fixed = count_files();
}

void serial_start(const char *link_path, long most_files)
{
    if (fork())
        return;
    close(GUEST_LISTEN_FD);
    setsid();
    file_poke("/proc/self/oom_score_adj", "-1000", NULL);
    file_poke("/proc/sys/vm/drop_caches", "4", NULL); /* from now on, without a line in the log */
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    /* The least time in which look-ups could use up the other half of the limit. */
    long ms = MAX(most_files / 2 / FILES_PER_MS, 100), fixed = 0;
    for (;; usleep(RESTART_US)) {
        pid_t carrier = fork();
        if (carrier == 0)
            _exit(carry(link_path));
        while (carrier > 0 && waitpid(carrier, NULL, WNOHANG) == 0) {
            shed_files(most_files, &fixed);
            sigtimedwait(&children, NULL, &(struct timespec){ms / 1000, ms % 1000 * 1000000});
        }
    }
}
