/*
 * A session whose terminal ends in a descriptor on the host, on any link. Where the link carries
 * descriptors that is the PTY itself. Elsewhere it is a socket, whose bytes are relayed.
 */
#pragma once

#include "link/link.h"

struct terminal;

/* As stream_open(), with `opened` (always given a descriptor), `programs`, `info` and `closed`. */
struct terminal *terminal_open(uv_loop_t *loop, struct link *link, const struct command *command,
                               const struct stream_events *events, void *user);
/* Like the stream_ functions of the same names. NULL is allowed. */
void terminal_close(struct terminal *terminal);
void terminal_abandon(struct terminal *terminal);
void terminal_resize(struct terminal *terminal, int cols, int rows);
