/* The pane process's side of a PTY, which comes and goes with the program on it. */
#pragma once

#include "term/cell.h"

#include <stdbool.h>
#include <uv.h>

struct pty_events {
    void (*output)(void *user, const char *bytes, size_t length);
    void (*paused)(void *user); /* after a run of output: time to show it */
};

struct pty;

struct pty *pty_new(uv_loop_t *loop, const struct pty_events *events, void *user);
void pty_attach(struct pty *pty, int fd); /* takes the descriptor */
void pty_detach(struct pty *pty);         /* reads what is left first */
bool pty_was_attached(const struct pty *pty);
void pty_resize(struct pty *pty, int cols, int rows, struct cell_size cell);

/* The user's input. Before the first program it waits; after one has ended it is dropped. */
void pty_write(struct pty *pty, const char *bytes, size_t length);
/* An answer to a query. It is dropped if the program asks and asks without reading. */
void pty_reply(struct pty *pty, const char *bytes, size_t length);
