/*
 * A session whose terminal ends in a descriptor on the host, on any link. Where the link carries
 * descriptors that is the PTY itself. Elsewhere it is a socket, whose bytes are relayed.
 */
#pragma once

#include "link/link.h"

struct tether;

/* As stream_open(), with `opened` (always given a descriptor), `programs`, `info` and `closed`. */
struct tether *tether_open(uv_loop_t *loop, struct link *link, const struct command *command,
                           const struct stream_events *events, void *user);
/* As their namesakes for streams. NULL is allowed. */
void tether_close(struct tether *tether);
void tether_abandon(struct tether *tether);
void tether_resize(struct tether *tether, int cols, int rows);
