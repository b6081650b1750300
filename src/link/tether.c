#include "link/tether.h"

#include "link/splice.h"

#include <sys/socket.h>

struct tether {
    struct splice splice; /* without a wire unless it relays */
    uv_loop_t *loop;
    const struct stream_events *events;
    void *user;
    int status; /* once the stream has ended, while its last output is still to be taken */
};

static void tether_free(struct tether *tether)
{
    wire_finish(tether->splice.wire);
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
    if (tether->splice.stream)
        splice_acknowledge(tether);
    else
        finish(tether, tether->status, NULL);
}

/* Whoever held the descriptor has gone, which the tether's owner learns for itself. */
static void on_let_go(void *user UNUSED)
{
}

static void on_opened(void *user, bool started, int pty)
{
    static const struct wire_events events = {splice_to_stream, on_let_go, on_taken};
    struct tether *tether = user;
    int ends[2];
    if (pty < 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) == 0) {
        tether->splice.wire = wire_new(tether->loop, ends[0], &events, tether);
        pty = ends[1];
    }
    tether->events->opened(tether->user, started, pty);
}

static void on_output(void *user, bool is_stderr UNUSED, const char *bytes, size_t length)
{
    if (((struct splice *)user)->wire)
        splice_to_wire(user, false, bytes, length);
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
    tether->splice.stream = NULL;
    tether->status = status;
    if (reason || !tether->splice.wire || !wire_backlog(tether->splice.wire))
        finish(tether, status, reason);
}

struct tether *tether_open(uv_loop_t *loop, struct link *link, const struct command *command,
                           const struct stream_events *events, void *user)
{
    static const struct stream_events own = {.opened = on_opened,
                                             .data = on_output,
                                             .drained = splice_resume_wire,
                                             .info = on_info,
                                             .programs = on_programs,
                                             .closed = on_closed};
    struct tether *tether = mem_alloc(sizeof *tether);
    *tether =
        (struct tether){{.stream = stream_open(link, command, &own, tether)}, loop, events, user};
    return tether;
}

void tether_close(struct tether *tether)
{
    if (tether) {
        stream_close(tether->splice.stream);
        tether_free(tether);
    }
}

void tether_abandon(struct tether *tether)
{
    if (tether) {
        stream_abandon(tether->splice.stream);
        tether_free(tether);
    }
}

void tether_resize(struct tether *tether, int cols, int rows)
{
    if (tether && tether->splice.stream && tether->splice.wire)
        stream_resize(tether->splice.stream, cols, rows);
}
