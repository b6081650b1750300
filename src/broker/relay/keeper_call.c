#include "broker/relay/keeper_call.h"

#include "base/sock.h"

#include <errno.h>
#include <unistd.h>

enum { READ_SIZE = 16 << 10 };

json_t *keeper_call(enum keeper_message type, const struct keeper_request *request, int *fd)
{
    AUTO_BUF struct buf in = {0};
    json_t *answer = NULL;
    if (fd)
        *fd = -1;
    if (!keeper_write(KEEPER_FD, type, keeper_request_write(request)))
        _exit(1);
    do {
        int fds[SOCK_MAX_FDS];
        size_t count = 0;
        ssize_t got = sock_receive(KEEPER_FD, buf_reserve(&in, READ_SIZE), READ_SIZE, fds, &count);
        if (got == 0 || (got < 0 && errno != EINTR))
            _exit(1);
        buf_commit(&in, MAX(got, 0));
        if (count && fd)
            *fd = fds[0];
    } while (!keeper_receive(in.data, in.length, &type, &answer));
    return answer;
}
