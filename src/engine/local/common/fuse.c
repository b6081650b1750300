#include "engine/local/common/fuse.h"

#include "base/file.h"
#include "base/sock.h"
#include "engine/local/common/rootfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/uio.h>
#include <unistd.h>

void fuse_serve(int device, fuse_handler *handle, void *user)
{
    _Alignas(struct fuse_in_header) char request[4 * FUSE_MIN_READ_BUFFER];
    const struct fuse_in_header *header = (const void *)request;
    AUTO_BUF struct buf answer = {0};
    for (ssize_t length; (length = read(device, request, sizeof request)) > 0 || errno == EINTR ||
                         errno == ENOENT;) {
        buf_truncate(&answer, 0);
        int failure = length > 0 ? handle(user, header, &answer) : FUSE_NO_ANSWER;
        if (failure == FUSE_NO_ANSWER)
            continue;
        struct fuse_out_header head = {sizeof head + answer.length, -failure, header->unique};
        struct iovec parts[] = {{&head, sizeof head}, {answer.data, answer.length}};
        if (writev(device, parts, COUNT(parts)) < 0 && errno == ENODEV)
            return;
    }
}

bool fuse_mount(const char *place, mode_t type, int server)
{
    AUTO_FD int device = open(STAGE "/dev/fuse", O_RDWR | O_CLOEXEC);
    AUTO_FREE char *options = mem_printf(
        "fd=%d,rootmode=%o,user_id=0,group_id=0,allow_other,default_permissions", device, type);
    return device >= 0 &&
           mount("coppice", place, "fuse", MS_RDONLY | MS_NOSUID | MS_NODEV, options) == 0 &&
           sock_send(server, "", 1, device) == 1;
}

int fuse_receive(int socket)
{
    int fds[SOCK_MAX_FDS];
    size_t count = 0;
    return sock_receive(socket, &(char){0}, 1, fds, &count) > 0 && count == 1 ? fds[0] : -1;
}
