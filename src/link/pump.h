/*
 * Moves bytes both ways between two non-blocking sockets without copying them, and passes on the
 * end of each direction. The helper and the broker both use it. Needs only libc.
 */
#pragma once

#include "base/buf.h"

#include <stdint.h>

struct pump_pipe {
    int ends[2];
    bool open;
};

/* What a process's pumps share; at first {0}. */
struct pump_pool {
    struct pump_pipe spare;
    int lent;
};

/* Set `pool` and `fds`. Each direction has the index of the socket that it reads. */
struct pump {
    struct pump_pool *pool;
    int fds[2];
    struct pump_direction {
        size_t held; /* read but not yet written: in one of the next two */
        struct pump_pipe pipe;
        struct buf spill;
        uint64_t moved;
        bool ended;
    } from[2];
};

/* Before any work: bytes already read from `side`, to go first. Empties `bytes`. */
void pump_preload(struct pump *pump, int side, struct buf *bytes);
/*
 * Does a bounded amount of what socket `side` being ready for `events` (POLLIN, POLLOUT) allows.
 * False once the pump is over.
 */
bool pump_work(struct pump *pump, int side, int events);
int pump_wants(const struct pump *pump, int side); /* the events to wait for */
void pump_close(struct pump *pump);                /* the sockets too */
