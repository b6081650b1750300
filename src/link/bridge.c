#include "link/bridge.h"

#include "link/splice.h"

#include <sys/socket.h>

enum { SOCKET_BUFFER = 1024 * 1024 };

static void on_guest_closed(void *user, int status UNUSED, const char *reason UNUSED)
{
    struct splice *splice = user;
    wire_finish(splice->wire);
    free(splice);
}

int bridge_accept(uv_loop_t *loop, struct link *link, const struct link_call *call)
{
    static const struct wire_events host = {splice_to_stream, splice_end_stream,
                                            splice_acknowledge};
    static const struct stream_events guest = {.data = splice_to_wire,
                                               .eof = splice_end_wire,
                                               .drained = splice_resume_wire,
                                               .closed = on_guest_closed};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0) {
        link_refuse(link, call);
        return -1;
    }
    for (int i = 0; i < 2; i++)
        setsockopt(ends[i], SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BUFFER}, sizeof(int));
#ifdef SO_PASSRIGHTS
    setsockopt(ends[0], SOL_SOCKET, SO_PASSRIGHTS, &(int){0}, sizeof(int));
#endif
    if (!link_hand_over(link, call, ends[1])) {
        struct splice *splice = mem_alloc(sizeof *splice);
        splice->wire = wire_new(loop, ends[1], &host, splice);
        splice->stream = stream_accept(link, call, &guest, splice);
    }
    return ends[0];
}
