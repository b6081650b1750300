#include "base/wire.h"

#include "base/sock.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

enum { READ_SIZE = 64 * 1024, MAX_WAITING_FDS = 8, KEPT_CAPACITY = 512 * 1024 };

struct outgoing_fd {
    int fd;
    size_t at; /* the byte of `out` that it travels with */
};

struct wire {
    uv_poll_t poll;
    int fd;
    int polling;
    const struct wire_events *events;
    void *user;
    struct buf in;
    struct buf out;
    size_t sent; /* of `out` */
    struct outgoing_fd *outgoing;
    size_t outgoing_count;
    int incoming[MAX_WAITING_FDS];
    size_t incoming_count;
    bool socket, accepts_fds, paused, ended, broken, shutting_down, finishing, freed;
};

static void on_poll(uv_poll_t *poll, int status, int ready);

static void update_poll(struct wire *wire)
{
    int wanted = wire_backlog(wire) ? UV_WRITABLE : 0;
    if (!wire->ended && !wire->paused && !wire->finishing)
        wanted |= UV_READABLE;
    if (wanted != wire->polling && !wire->freed) {
        wire->polling = wanted;
        uv_poll_start(&wire->poll, wanted, on_poll);
    }
}

static void drop_backlog(struct wire *wire)
{
    EACH (outgoing, wire->outgoing, wire->outgoing_count)
        close(outgoing->fd);
    wire->outgoing_count = 0;
    wire->sent = 0;
    buf_truncate(&wire->out, 0);
    if (wire->out.capacity > KEPT_CAPACITY)
        buf_free(&wire->out);
}

/* Returns how much was written. A broken wire swallows everything. */
static size_t send_some(struct wire *wire, const char *bytes, size_t length, int fd)
{
    ssize_t sent =
        wire->socket ? sock_send(wire->fd, bytes, length, fd) : write(wire->fd, bytes, length);
    if (sent < 0 && errno != EAGAIN && errno != EINTR)
        wire->broken = true;
    return wire->broken ? length : (size_t)MAX(sent, 0);
}

static void flush(struct wire *wire)
{
    while (wire_backlog(wire)) {
        bool with_fd = wire->outgoing_count && wire->outgoing[0].at == wire->sent;
        size_t end = wire->outgoing_count > with_fd ? wire->outgoing[with_fd].at : wire->out.length;
        size_t sent = send_some(wire, wire->out.data + wire->sent, end - wire->sent,
                                with_fd ? wire->outgoing[0].fd : -1);
        if (!sent)
            break;
        wire->sent += sent;
        if (with_fd) {
            close(wire->outgoing[0].fd);
            ARRAY_REMOVE(wire->outgoing, wire->outgoing_count, 0);
        }
    }
    if (!wire_backlog(wire)) {
        drop_backlog(wire);
        if (wire->shutting_down)
            shutdown(wire->fd, SHUT_WR);
    } else if (wire->sent > wire->out.length / 2) {
        EACH (outgoing, wire->outgoing, wire->outgoing_count)
            outgoing->at -= wire->sent;
        buf_drop_front(&wire->out, wire->sent);
        wire->sent = 0;
    }
}

static ssize_t read_some(struct wire *wire, char *bytes)
{
    if (!wire->accepts_fds)
        return read(wire->fd, bytes, READ_SIZE);
    int fds[SOCK_MAX_FDS];
    size_t count = 0;
    ssize_t got = sock_receive(wire->fd, bytes, READ_SIZE, fds, &count);
    for (size_t i = 0; i < count; i++) {
        if (wire->incoming_count < MAX_WAITING_FDS) {
            wire->incoming[wire->incoming_count++] = fds[i];
        } else {
            wire_discard_fd(fds[i]);
            got = 0;
        }
    }
    return got;
}

static void offer(struct wire *wire, const char *bytes, size_t length)
{
    bool buffered = wire->in.length;
    if (buffered) {
        buf_add(&wire->in, bytes, length);
        bytes = wire->in.data;
        length = wire->in.length;
    }
    size_t used = 0;
    for (size_t step = 1; step && used < length && !wire->freed && !wire->finishing; used += step)
        step = wire->events->data(wire->user, bytes + used, length - used);
    if (used >= length || wire->freed)
        buf_free(&wire->in);
    else if (buffered)
        buf_drop_front(&wire->in, used);
    else
        buf_add(&wire->in, bytes + used, length - used);
}

static void receive(struct wire *wire, bool failed)
{
    char bytes[READ_SIZE];
    ssize_t got = read_some(wire, bytes);
    if (got > 0) {
        offer(wire, bytes, got);
    } else if (got == 0 || failed || (errno != EAGAIN && errno != EINTR)) {
        wire->ended = true;
        wire->events->end(wire->user);
    }
}

static void on_poll(uv_poll_t *poll, int status, int ready)
{
    struct wire *wire = poll->data;
    if (status < 0) { /* libuv has stopped polling; what was sent before can still be read */
        wire->polling = 0;
        wire->broken = true;
        ready = UV_READABLE | UV_WRITABLE;
    }
    if (ready & UV_WRITABLE && wire_backlog(wire)) {
        flush(wire);
        if (!wire_backlog(wire) && wire->finishing)
            wire_free(wire);
        else if (!wire_backlog(wire) && wire->events->drained)
            wire->events->drained(wire->user);
    }
    if (ready & UV_READABLE && !wire->freed && !wire->finishing && !wire->ended && !wire->paused)
        receive(wire, status < 0);
    update_poll(wire);
}

struct wire *wire_new(uv_loop_t *loop, int fd, const struct wire_events *events, void *user)
{
    struct wire *wire = mem_alloc(sizeof *wire);
    wire->socket = getsockopt(fd, SOL_SOCKET, SO_TYPE, &(int){0}, &(socklen_t){sizeof(int)}) == 0;
    wire->fd = fd;
    if (uv_poll_init(loop, &wire->poll, fd) < 0)
        abort(); /* a regular file: the caller's mistake */
    wire->poll.data = wire;
    wire->events = events;
    wire->user = user;
    update_poll(wire);
    return wire;
}

static void on_closed(uv_handle_t *handle)
{
    struct wire *wire = handle->data;
    buf_free(&wire->in);
    buf_free(&wire->out);
    free(wire->outgoing);
    free(wire);
}

void wire_free(struct wire *wire)
{
    if (!wire)
        return;
    wire->freed = true;
    uv_close((uv_handle_t *)&wire->poll, on_closed);
    close(wire->fd);
    drop_backlog(wire);
    while (wire->incoming_count)
        wire_discard_fd(wire_take_fd(wire));
}

void wire_finish(struct wire *wire)
{
    if (!wire || !wire_backlog(wire)) {
        wire_free(wire);
        return;
    }
    wire->finishing = true;
    update_poll(wire);
}

void wire_write(struct wire *wire, const void *bytes, size_t length)
{
    size_t sent = wire_backlog(wire) || !length ? 0 : send_some(wire, bytes, length, -1);
    if (sent < length) {
        buf_add(&wire->out, (const char *)bytes + sent, length - sent);
        update_poll(wire);
    }
}

void wire_write_fd(struct wire *wire, const void *bytes, size_t length, int fd)
{
    ARRAY_PUSH(wire->outgoing, wire->outgoing_count) = (struct outgoing_fd){fd, wire->out.length};
    buf_add(&wire->out, bytes, length);
    if (wire_backlog(wire) == length)
        flush(wire);
    update_poll(wire);
}

void wire_shutdown(struct wire *wire)
{
    wire->shutting_down = true;
    if (!wire_backlog(wire))
        shutdown(wire->fd, SHUT_WR);
}

size_t wire_backlog(const struct wire *wire)
{
    return wire->out.length - wire->sent;
}

void wire_pause(struct wire *wire, bool paused)
{
    wire->paused = paused;
    update_poll(wire);
}

int wire_fd(const struct wire *wire)
{
    return wire->fd;
}

void wire_accept_fds(struct wire *wire)
{
    wire->accepts_fds = wire->socket;
}

int wire_take_fd(struct wire *wire)
{
    if (!wire->incoming_count)
        return -1;
    int fd = wire->incoming[0];
    ARRAY_REMOVE(wire->incoming, wire->incoming_count, 0);
    return fd;
}

static void *close_in_thread(void *fd)
{
    close(*(int *)fd);
    free(fd);
    return NULL;
}

void wire_discard_fd(int fd)
{
    int *boxed = mem_alloc(sizeof *boxed);
    *boxed = fd;
    pthread_t thread;
    if (pthread_create(&thread, NULL, close_in_thread, boxed) == 0)
        pthread_detach(thread);
    else
        close_in_thread(boxed);
}
