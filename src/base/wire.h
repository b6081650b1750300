/*
 * A buffered, non-blocking byte stream on a socket, pipe or PTY, which can carry descriptors.
 * No callback runs from inside a call to this module, and any callback may free the wire.
 */
#pragma once

#include "base/buf.h"

#include <uv.h>

struct wire;

struct wire_events {
    /* Returns how many bytes it used; the rest are offered again with the next ones. */
    size_t (*data)(void *user, const char *bytes, size_t length);
    /* The peer will send no more, or the wire broke. Runs once. */
    void (*end)(void *user);
    void (*drained)(void *user); /* optional: the backlog has been written */
};

struct wire *wire_new(uv_loop_t *loop, int fd, const struct wire_events *events, void *user);
/* Closes the descriptor, which the wire owns, and drops the backlog. NULL is allowed. */
void wire_free(struct wire *wire);
/* Like wire_free(), but the backlog is written first. */
void wire_finish(struct wire *wire);

void wire_write(struct wire *wire, const void *bytes, size_t length);
/* Takes `fd`, which arrives no later than the first of the bytes. */
void wire_write_fd(struct wire *wire, const void *bytes, size_t length, int fd);
void wire_shutdown(struct wire *wire); /* ends our direction of a socket, after the backlog */
size_t wire_backlog(const struct wire *wire);
void wire_pause(struct wire *wire, bool paused); /* stops reading */
int wire_fd(const struct wire *wire);

/* Descriptors from the peer are refused unless asked for; only a few may wait to be taken. */
void wire_accept_fds(struct wire *wire);
int wire_take_fd(struct wire *wire); /* the oldest, or -1; the caller closes it */
/* Closes a descriptor that an untrusted peer chose, whose close() may never return. */
void wire_discard_fd(int fd);
