#include "access/tunnel.h"

#include "base/tcp.h"
#include "base/wire.h"

#include <poll.h>

struct tunnel {
    struct wire *wire;
    struct stream *stream;
    size_t owed; /* written to the wire and not yet acknowledged */
    bool guest_ended;
    void (*ended)(void *user, struct tunnel *tunnel);
    void *user;
};

void tunnel_cut(struct tunnel *tunnel)
{
    tcp_abort(wire_fd(tunnel->wire));
    wire_free(tunnel->wire);
    stream_close(tunnel->stream);
    free(tunnel);
}

/* A wire swallows what it cannot deliver, so a download that nobody reads would never end. */
static bool cut_if_abandoned(struct tunnel *tunnel)
{
    struct pollfd peer = {wire_fd(tunnel->wire)};
    if (tunnel->guest_ended || poll(&peer, 1, 0) <= 0)
        return false;
    tunnel->ended(tunnel->user, tunnel);
    tunnel_cut(tunnel);
    return true;
}

static void acknowledge(void *user)
{
    struct tunnel *tunnel = user;
    stream_consumed(tunnel->stream, tunnel->owed);
    tunnel->owed = 0;
}

static void on_guest_data(void *user, bool is_stderr, const char *bytes, size_t length)
{
    struct tunnel *tunnel = user;
    if (!is_stderr)
        wire_write(tunnel->wire, bytes, length);
    tunnel->owed += length;
    if (!cut_if_abandoned(tunnel) && !wire_backlog(tunnel->wire))
        acknowledge(tunnel);
}

static void on_guest_eof(void *user)
{
    struct tunnel *tunnel = user;
    tunnel->guest_ended = true;
    wire_shutdown(tunnel->wire);
}

static void on_guest_drained(void *user)
{
    wire_pause(((struct tunnel *)user)->wire, false);
}

static void on_guest_closed(void *user, int status, const char *reason UNUSED)
{
    struct tunnel *tunnel = user;
    tunnel->stream = NULL;
    tunnel->ended(tunnel->user, tunnel);
    if (status < 0) {
        tunnel_cut(tunnel);
        return;
    }
    wire_finish(tunnel->wire);
    free(tunnel);
}

static size_t on_host_data(void *user, const char *bytes, size_t length)
{
    struct tunnel *tunnel = user;
    stream_write(tunnel->stream, bytes, length);
    wire_pause(tunnel->wire, stream_backlog(tunnel->stream));
    return length;
}

static void on_host_end(void *user)
{
    struct tunnel *tunnel = user;
    stream_end(tunnel->stream);
}

struct tunnel *tunnel_open(uv_loop_t *loop, int fd, struct link *link,
                           const struct command *command,
                           void (*ended)(void *user, struct tunnel *tunnel), void *user)
{
    static const struct wire_events host = {on_host_data, on_host_end, acknowledge};
    static const struct stream_events guest = {.data = on_guest_data,
                                               .eof = on_guest_eof,
                                               .drained = on_guest_drained,
                                               .closed = on_guest_closed};
    struct tunnel *tunnel = mem_alloc(sizeof *tunnel);
    *tunnel =
        (struct tunnel){wire_new(loop, fd, &host, tunnel),
                        stream_open(link, command, &guest, tunnel), .ended = ended, .user = user};
    return tunnel;
}
