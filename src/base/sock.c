#include "base/sock.h"

#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* An address holds about 100 bytes, so it names the folder by a descriptor, which is returned. */
static int make_address(const char *path, struct sockaddr_un *address)
{
    const char *name = strrchr(path, '/');
    AUTO_FREE char *parent = name ? mem_strndup(path, name - path + 1) : mem_strdup(".");
    int folder = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path, sizeof address->sun_path, "/proc/self/fd/%d/%s", folder,
             name ? name + 1 : path);
    return folder;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int sock_listen(const char *path, struct error *error)
{
    unlink(path);
    struct sockaddr_un address;
    AUTO_FD int folder = make_address(path, &address);
    AUTO_FD int fd = folder < 0 ? -1 : new_socket();
    if (fd >= 0 && fchmod(fd, 0600) == 0 &&
        bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, 512) == 0)
        return file_take(&fd);
    error_errno(error, "cannot listen on %s", path);
    return -1;
}

int sock_connect(const char *path, struct error *error)
{
    struct sockaddr_un address;
    AUTO_FD int folder = make_address(path, &address);
    AUTO_FD int fd = folder < 0 ? -1 : new_socket();
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return file_take(&fd);
    error_errno(error, "cannot connect to %s", path);
    return -1;
}

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(SOCK_MAX_FDS * sizeof(int))];
};

ssize_t sock_send(int socket, const void *bytes, size_t length, int fd)
{
    if (fd < 0)
        return send(socket, bytes, length, MSG_NOSIGNAL);
    union control control;
    memset(&control, 0, sizeof control);
    control.header.cmsg_len = CMSG_LEN(sizeof fd);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(control.space + CMSG_LEN(0), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, length},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_SPACE(sizeof fd)};
    return sendmsg(socket, &message, MSG_NOSIGNAL);
}

ssize_t sock_receive(int socket, void *bytes, size_t length, int fds[SOCK_MAX_FDS], size_t *count)
{
    union control control;
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, length},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t got = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    const struct cmsghdr *header = got < 0 ? NULL : CMSG_FIRSTHDR(&message);
    *count = 0;
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
        *count = MIN((header->cmsg_len - CMSG_LEN(0)) / sizeof(int), SOCK_MAX_FDS);
        memcpy(fds, control.space + CMSG_LEN(0), *count * sizeof(int));
    }
    return got;
}
