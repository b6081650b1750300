#include "link/terminal.h"

#include "link/splice.h"

#include <sys/socket.h>

struct terminal {
    struct splice splice; /* without a wire unless it relays */
    uv_loop_t *loop;
    const struct stream_events *events;
    void *user;
    int status; /* once the stream has ended, while its last output is still to be taken */
};

static void terminal_free(struct terminal *terminal)
{
    wire_finish(terminal->splice.wire);
    free(terminal);
}

static void finish(struct terminal *terminal, int status, const char *reason)
{
    const struct stream_events *events = terminal->events;
    void *user = terminal->user;
    terminal_free(terminal);
    events->closed(user, status, reason);
}

static void on_drained(void *user)
{
    struct terminal *terminal = user;
    if (terminal->splice.stream)
        splice_acknowledge(terminal);
    else
        finish(terminal, terminal->status, NULL);
}

/* The peer closed the descriptor. The terminal's owner notices that by itself. */
static void on_peer_closed(void *user UNUSED)
{
}

static void on_opened(void *user, bool started, int pty)
{
    static const struct wire_events events = {splice_to_stream, on_peer_closed, on_drained};
    struct terminal *terminal = user;
    int ends[2];
    if (pty < 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) == 0) {
        terminal->splice.wire = wire_new(terminal->loop, ends[0], &events, terminal);
        pty = ends[1];
    }
    terminal->events->opened(terminal->user, started, pty);
}

static void on_output(void *user, bool is_stderr UNUSED, const char *bytes, size_t length)
{
    if (((struct splice *)user)->wire)
        splice_to_wire(user, false, bytes, length);
}

static void on_info(void *user, const char *cwd, const char *command)
{
    struct terminal *terminal = user;
    if (terminal->events->info)
        terminal->events->info(terminal->user, cwd, command);
}

static void on_programs(void *user, const char *lines)
{
    struct terminal *terminal = user;
    if (terminal->events->programs)
        terminal->events->programs(terminal->user, lines);
}

static void on_closed(void *user, int status, const char *reason)
{
    struct terminal *terminal = user;
    terminal->splice.stream = NULL;
    terminal->status = status;
    if (reason || !terminal->splice.wire || !wire_backlog(terminal->splice.wire))
        finish(terminal, status, reason);
}

struct terminal *terminal_open(uv_loop_t *loop, struct link *link, const struct command *command,
                               const struct stream_events *events, void *user)
{
    static const struct stream_events own = {.opened = on_opened,
                                             .data = on_output,
                                             .drained = splice_resume_wire,
                                             .info = on_info,
                                             .programs = on_programs,
                                             .closed = on_closed};
    struct terminal *terminal = mem_alloc(sizeof *terminal);
    *terminal = (struct terminal){
        {.stream = stream_open(link, command, &own, terminal)}, loop, events, user};
    return terminal;
}

void terminal_close(struct terminal *terminal)
{
    if (terminal) {
        stream_close(terminal->splice.stream);
        terminal_free(terminal);
    }
}

void terminal_abandon(struct terminal *terminal)
{
    if (terminal) {
        stream_abandon(terminal->splice.stream);
        terminal_free(terminal);
    }
}

void terminal_resize(struct terminal *terminal, int cols, int rows)
{
    if (terminal && terminal->splice.stream && terminal->splice.wire)
        stream_resize(terminal->splice.stream, cols, rows);
}
