#include "link/bridge.h"

#include "base/wire.h"

#include <sys/socket.h>

enum { SOCKET_BUFFER = 1024 * 1024 };

/* For a link that cannot hand the guest its end of the socket. */
struct bridge {
    struct stream *stream;
    struct wire *wire;
    size_t unacknowledged;
};

static void acknowledge(void *user)
{
    struct bridge *bridge = user;
    stream_consumed(bridge->stream, bridge->unacknowledged);
    bridge->unacknowledged = 0;
}

static void on_guest_data(void *user, bool is_stderr UNUSED, const char *bytes, size_t length)
{
    struct bridge *bridge = user;
    wire_write(bridge->wire, bytes, length);
    bridge->unacknowledged += length;
    if (!wire_backlog(bridge->wire))
        acknowledge(bridge);
}

static void on_guest_eof(void *user)
{
    wire_shutdown(((struct bridge *)user)->wire);
}

static void on_guest_drained(void *user)
{
    wire_pause(((struct bridge *)user)->wire, false);
}

static void on_guest_closed(void *user, int status UNUSED, const char *reason UNUSED)
{
    struct bridge *bridge = user;
    wire_finish(bridge->wire);
    free(bridge);
}

static size_t on_host_data(void *user, const char *bytes, size_t length)
{
    struct bridge *bridge = user;
    stream_write(bridge->stream, bytes, length);
    wire_pause(bridge->wire, stream_backlog(bridge->stream));
    return length;
}

static void on_host_end(void *user)
{
    stream_end(((struct bridge *)user)->stream);
}

int bridge_accept(uv_loop_t *loop, struct link *link, const struct link_call *call)
{
    static const struct wire_events host = {on_host_data, on_host_end, acknowledge};
    static const struct stream_events guest = {NULL, on_guest_data,  on_guest_eof, on_guest_drained,
                                               NULL, on_guest_closed};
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
        struct bridge *bridge = mem_alloc(sizeof *bridge);
        bridge->wire = wire_new(loop, ends[1], &host, bridge);
        bridge->stream = stream_accept(link, call, &guest, bridge);
    }
    return ends[0];
}
