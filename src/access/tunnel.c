#include "access/tunnel.h"

#include "base/tcp.h"
#include "link/splice.h"

#include <poll.h>

struct port_tunnel {
    struct splice splice;
    bool guest_ended;
    void (*ended)(void *user, struct port_tunnel *tunnel);
    void *user;
};

void tunnel_cut(struct port_tunnel *tunnel)
{
    tcp_abort(wire_fd(tunnel->splice.wire));
    wire_free(tunnel->splice.wire);
    stream_close(tunnel->splice.stream);
    free(tunnel);
}

/* A wire swallows what it cannot deliver, so a download that nobody reads would never end. */
static void on_guest_data(void *user, bool is_stderr, const char *bytes, size_t length)
{
    struct port_tunnel *tunnel = user;
    splice_to_wire(tunnel, is_stderr, bytes, length);
    struct pollfd peer = {wire_fd(tunnel->splice.wire)};
    if (!tunnel->guest_ended && poll(&peer, 1, 0) > 0) {
        tunnel->ended(tunnel->user, tunnel);
        tunnel_cut(tunnel);
    }
}

static void on_guest_eof(void *user)
{
    ((struct port_tunnel *)user)->guest_ended = true;
    splice_end_wire(user);
}

static void on_guest_closed(void *user, int status, const char *reason UNUSED)
{
    struct port_tunnel *tunnel = user;
    tunnel->splice.stream = NULL;
    tunnel->ended(tunnel->user, tunnel);
    if (status < 0) {
        tunnel_cut(tunnel);
        return;
    }
    wire_finish(tunnel->splice.wire);
    free(tunnel);
}

struct port_tunnel *tunnel_open(uv_loop_t *loop, int fd, struct link *link,
                                const struct command *command,
                                void (*ended)(void *user, struct port_tunnel *tunnel), void *user)
{
    static const struct wire_events host = {splice_to_stream, splice_end_stream,
                                            splice_acknowledge};
    static const struct stream_events guest = {.data = on_guest_data,
                                               .eof = on_guest_eof,
                                               .drained = splice_resume_wire,
                                               .closed = on_guest_closed};
    struct port_tunnel *tunnel = mem_alloc(sizeof *tunnel);
    *tunnel = (struct port_tunnel){
        {wire_new(loop, fd, &host, tunnel), stream_open(link, command, &guest, tunnel)},
        .ended = ended,
        .user = user};
    return tunnel;
}
