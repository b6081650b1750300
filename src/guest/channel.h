/*
 * One command and the stream that carries it. A channel with a session outlives its stream: it
 * waits, with stream 0, to be joined again. Frames for the host are appended to `out`.
 */
#pragma once

#include "guest/replay.h"
#include "guest/spawn.h"
#include "guest/tmux.h"

#include <poll.h>

enum { CHANNEL_FDS = 3 };

struct channel {
    uint32_t stream;
    char *session; /* or NULL */
    struct child_process child;
    bool connection; /* no command: `child` has a socket, and the end of both ways is its exit */
    bool passed;     /* the host reads and writes the PTY itself */
    struct buf input;
    bool input_ended;
    size_t may_send;
    uint64_t acked_at;    /* ms; when the host last kept up with the output */
    bool stalled;         /* no credit for long: the link may be dead, so keep reading */
    struct replay replay; /* of a session that is not passed */
    bool exited;
    int status;
    uint64_t quiet_since; /* ms; when it exited or last printed after that */
    struct buf info;      /* as last sent */
    struct tmux tmux;     /* if that is in front */
    bool over;
};

struct channel *channel_new(const struct frame *request, bool switch_user, struct error *error);
struct channel *channel_for_socket(uint32_t stream, int fd); /* takes it */
void channel_free(struct channel *channel);                  /* hangs up on the command */
void channel_join(struct channel *channel, const struct frame *request);
void channel_receive(struct channel *channel, const struct frame *frame, struct buf *out);

bool channel_has_backlog(const struct channel *channel); /* that it could send now */
/* With `congested`, the link has enough to send already. */
void channel_prepare(const struct channel *channel, bool congested, struct pollfd *fds);
void channel_work(struct channel *channel, const struct pollfd *fds, uint64_t now, struct buf *out);
/* Tells the host if a session's foreground program or its folder has changed. */
void channel_report(struct channel *channel, struct buf *out);
