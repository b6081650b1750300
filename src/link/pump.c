#include "link/pump.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PIPE_SIZE = 1024 * 1024, FLAGS = SPLICE_F_NONBLOCK | SPLICE_F_MOVE };

void pump_pipe_close(struct pump_pipe *pipe)
{
    if (pipe->open) {
        close(pipe->ends[0]);
        close(pipe->ends[1]);
    }
    pipe->open = false;
}

static bool take_pipe(struct pump_pipe *pipe, struct pump_pipe *spare)
{
    *pipe = *spare;
    spare->open = false;
    if (!pipe->open && pipe2(pipe->ends, O_CLOEXEC | O_NONBLOCK) == 0) {
        pipe->open = true;
        fcntl(pipe->ends[0], F_SETPIPE_SZ, PIPE_SIZE);
    }
    return pipe->open;
}

static bool may_retry(void)
{
    return errno == EAGAIN || errno == EINTR;
}

static bool move(struct pump *pump, int source, struct pump_pipe *spare)
{
    struct pump_direction *way = &pump->from[source];
    if (!way->held) {
        if (!take_pipe(&way->pipe, spare))
            return false;
        ssize_t got = splice(pump->fds[source], NULL, way->pipe.ends[1], NULL, PIPE_SIZE, FLAGS);
        way->held = got > 0 ? got : 0;
        way->ended |= got == 0 || (got < 0 && !may_retry());
        if (way->ended)
            shutdown(pump->fds[!source], SHUT_WR);
    }
    if (way->held) {
        ssize_t sent = splice(way->pipe.ends[0], NULL, pump->fds[!source], NULL, way->held, FLAGS);
        if (sent < 0 && !may_retry()) {
            /* What the other side said before it stopped listening must still arrive. */
            pump_pipe_close(&way->pipe);
            way->held = 0;
            way->ended = true;
            return true;
        }
        way->held -= sent > 0 ? sent : 0;
        way->moved += sent > 0 ? sent : 0;
    }
    if (!way->held) {
        pump_pipe_close(spare);
        *spare = way->pipe;
        way->pipe.open = false;
    }
    return true;
}

bool pump_work(struct pump *pump, int side, int events, struct pump_pipe *spare)
{
    events &= pump_wants(pump, side);
    if (events & POLLIN && !move(pump, side, spare))
        return false;
    if (events & POLLOUT && !move(pump, !side, spare))
        return false;
    return !pump->from[0].ended || !pump->from[1].ended;
}

bool pump_preload(struct pump *pump, int side, const void *bytes, size_t length)
{
    struct pump_direction *way = &pump->from[side];
    way->held = length;
    return !length || (take_pipe(&way->pipe, &(struct pump_pipe){0}) &&
                       write(way->pipe.ends[1], bytes, length) == (ssize_t)length);
}

int pump_wants(const struct pump *pump, int side)
{
    return (pump->from[side].held || pump->from[side].ended ? 0 : POLLIN) |
           (pump->from[!side].held ? POLLOUT : 0);
}

void pump_close(struct pump *pump)
{
    for (int side = 0; side < 2; side++) {
        pump_pipe_close(&pump->from[side].pipe);
        if (pump->fds[side] >= 0)
            close(pump->fds[side]);
        pump->fds[side] = -1;
    }
}
