#include "link/tether.h"

#include "base/wire.h"

#include <sys/socket.h>

struct tether {
    uv_loop_t *loop;
    struct stream *stream;
    const struct stream_events *events;
    void *user;
    struct wire *wire; /* NULL unless it relays */
    size_t owed;
    int status; /* once the stream has ended, while its last output is still to be taken */
};

static void tether_free(struct tether *tether)
{
    wire_finish(tether->wire);
    free(tether);
}

static void finish(struct tether *tether, int status, const char *reason)
{
    const struct stream_events *events = tether->events;
    void *user = tether->user;
    tether_free(tether);
    events->closed(user, status, reason);
}

static void on_taken(void *user)
{
    struct tether *tether = user;
    if (!tether->stream) {
        finish(tether, tether->status, NULL);
        return;
    }
    stream_consumed(tether->stream, tether->owed);
    tether->owed = 0;
}

static size_t on_typed(void *user, const char *bytes, size_t length)
{
    struct tether *tether = user;
    if (tether->stream) {
        stream_write(tether->stream, bytes, length);
        wire_pause(tether->wire, stream_backlog(tether->stream));
    }
    return length;
}

/* Whoever held the descriptor has gone, which the tether's owner learns for itself. */
static void on_let_go(void *user UNUSED)
{
}

static void on_opened(void *user, bool started, int pty)
{
    static const struct wire_events events = {on_typed, on_let_go, on_taken};
    struct tether *tether = user;
    int ends[2];
    if (pty < 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) == 0) {
        tether->wire = wire_new(tether->loop, ends[0], &events, tether);
        pty = ends[1];
    }
    tether->events->opened(tether->user, started, pty);
}

static void on_output(void *user, bool is_stderr UNUSED, const char *bytes, size_t length)
{
    struct tether *tether = user;
    if (!tether->wire)
        return;
    wire_write(tether->wire, bytes, length);
    tether->owed += length;
    if (!wire_backlog(tether->wire))
        on_taken(tether);
}

static void on_drained(void *user)
{
    wire_pause(((struct tether *)user)->wire, false);
}

static void on_info(void *user, const char *cwd, const char *command)
{
    struct tether *tether = user;
    if (tether->events->info)
        tether->events->info(tether->user, cwd, command);
}

static void on_programs(void *user, const char *lines)
{
    struct tether *tether = user;
    if (tether->events->programs)
        tether->events->programs(tether->user, lines);
}

static void on_closed(void *user, int status, const char *reason)
{
    struct tether *tether = user;
    tether->stream = NULL;
    tether->status = status;
    if (reason || !tether->wire || !wire_backlog(tether->wire))
        finish(tether, status, reason);
}

struct tether *tether_open(uv_loop_t *loop, struct link *link, const struct command *command,
                           const struct stream_events *events, void *user)
{
    static const struct stream_events own = {.opened = on_opened,
                                             .data = on_output,
                                             .drained = on_drained,
                                             .info = on_info,
                                             .programs = on_programs,
                                             .closed = on_closed};
    struct tether *tether = mem_alloc(sizeof *tether);
    *tether = (struct tether){loop, stream_open(link, command, &own, tether), events, user};
    return tether;
}

void tether_close(struct tether *tether)
{
    if (tether) {
        stream_close(tether->stream);
        tether_free(tether);
    }
}

void tether_abandon(struct tether *tether)
{
    if (tether) {
        stream_abandon(tether->stream);
        tether_free(tether);
    }
}

void tether_resize(struct tether *tether, int cols, int rows)
{
    if (tether && tether->stream && tether->wire)
        stream_resize(tether->stream, cols, rows);
}
