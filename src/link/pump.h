/*
 * Moves bytes both ways between two non-blocking sockets without copying them, and passes on the
 * end of each direction. The helper and the broker both use it. Needs only libc.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pump_pipe {
    int ends[2];
    bool open;
};

/* Set `fds` and leave the rest zero. Each direction has the index of the socket that it reads. */
struct pump {
    int fds[2];
    struct pump_direction {
        struct pump_pipe pipe; /* kept only while it holds bytes */
        size_t held;
        uint64_t moved;
        bool ended;
    } from[2];
};

/*
 * Does a bounded amount of what socket `side` being ready for `events` (POLLIN, POLLOUT) allows.
 * `spare` is an empty pipe that pumps share, at first {0}. False once the pump is over.
 */
bool pump_work(struct pump *pump, int side, int events, struct pump_pipe *spare);
/* Before any work: bytes already read from `side`, at most a pipe's usual 64 KiB, to go first. */
bool pump_preload(struct pump *pump, int side, const void *bytes, size_t length);
int pump_wants(const struct pump *pump, int side); /* the events to wait for */
void pump_close(struct pump *pump);                /* the sockets too */
void pump_pipe_close(struct pump_pipe *pipe);
