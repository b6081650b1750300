#include "link/pump.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

/* Pipes count against the user's quota, past which all their programs get tiny ones. */
enum { MOST_LENT = 16, PIPE_SIZE = 1024 * 1024, SPILL_SIZE = 64 * 1024 };
enum { FLAGS = SPLICE_F_NONBLOCK | SPLICE_F_MOVE };

static bool borrow_pipe(struct pump_pool *pool, struct pump_pipe *pipe)
{
    if (pool->lent >= MOST_LENT)
        return false;
    *pipe = pool->spare;
    pool->spare.open = false;
    if (!pipe->open && pipe2(pipe->ends, O_CLOEXEC | O_NONBLOCK) == 0) {
        pipe->open = true;
        fcntl(pipe->ends[0], F_SETPIPE_SZ, PIPE_SIZE);
    }
    pool->lent += pipe->open;
    return pipe->open;
}

/* Drops whatever the direction still holds. */
static void release(struct pump_pool *pool, struct pump_direction *way)
{
    if (way->pipe.open && (way->held || pool->spare.open)) {
        close(way->pipe.ends[0]);
        close(way->pipe.ends[1]);
    } else if (way->pipe.open) {
        pool->spare = way->pipe;
    }
    pool->lent -= way->pipe.open;
    way->pipe.open = false;
    way->held = 0;
    buf_free(&way->spill);
}

static bool failed(ssize_t result)
{
    return result < 0 && errno != EAGAIN && errno != EINTR;
}

static void move(struct pump *pump, int source)
{
    struct pump_direction *way = &pump->from[source];
    int in = pump->fds[source], out = pump->fds[!source];
    if (!way->held) {
        ssize_t got = borrow_pipe(pump->pool, &way->pipe)
                          ? splice(in, NULL, way->pipe.ends[1], NULL, PIPE_SIZE, FLAGS)
                          : read(in, buf_reserve(&way->spill, SPILL_SIZE), SPILL_SIZE);
        way->held = MAX(got, 0);
        if (!way->pipe.open)
            buf_commit(&way->spill, way->held);
        way->ended = got == 0 || failed(got);
        if (way->ended)
            shutdown(out, SHUT_WR);
    }
    if (way->held) {
        ssize_t sent = way->pipe.open
                           ? splice(way->pipe.ends[0], NULL, out, NULL, way->held, FLAGS)
                           : write(out, way->spill.data + way->spill.length - way->held, way->held);
        /* Only this direction ends: what the other side has already said must still arrive. */
        way->ended = failed(sent);
        way->held -= MAX(sent, 0);
        way->moved += MAX(sent, 0);
    }
    if (!way->held || way->ended)
        release(pump->pool, way);
}

void pump_preload(struct pump *pump, int side, struct buf *bytes)
{
    pump->from[side].held = bytes->length;
    pump->from[side].spill = *bytes;
    *bytes = (struct buf){0};
}

bool pump_work(struct pump *pump, int side, int events)
{
    events &= pump_wants(pump, side);
    if (events & POLLIN)
        move(pump, side);
    if (events & POLLOUT)
        move(pump, !side);
    return !pump->from[0].ended || !pump->from[1].ended;
}

int pump_wants(const struct pump *pump, int side)
{
    return (pump->from[side].held || pump->from[side].ended ? 0 : POLLIN) |
           (pump->from[!side].held ? POLLOUT : 0);
}

void pump_close(struct pump *pump)
{
    for (int side = 0; side < 2; side++) {
        release(pump->pool, &pump->from[side]);
        if (pump->fds[side] >= 0)
            close(pump->fds[side]);
        pump->fds[side] = -1;
    }
}
