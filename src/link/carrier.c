#include "link/carrier.h"

#include "base/file.h"

#include <errno.h>
#include <unistd.h>

void carrier_send(struct carrier *carrier, uint8_t type, const void *payload, size_t length)
{
    if (carrier->to_port.length < (size_t)2 * CARRIER_BACKLOG)
        frame_add(&carrier->to_port, carrier->number, type, payload, length);
}

static void drop_link(struct carrier *carrier)
{
    file_close(&carrier->link);
    buf_free(&carrier->to_link);
}

static void end_link(struct carrier *carrier)
{
    drop_link(carrier);
    carrier_send(carrier, CARRIER_CLOSE, NULL, 0);
}

void carrier_attach(struct carrier *carrier, int fd, uint32_t number)
{
    drop_link(carrier);
    carrier->link = fd;
    carrier->number = number;
    if (fd < 0)
        end_link(carrier);
}

static short events_for(const struct buf *filled, const struct buf *emptied)
{
    return (short)((filled->length < CARRIER_BACKLOG ? POLLIN : 0) |
                   (emptied->length ? POLLOUT : 0));
}

void carrier_prepare(const struct carrier *carrier, struct pollfd fds[CARRIER_FDS])
{
    fds[0] = (struct pollfd){carrier->port, events_for(&carrier->to_link, &carrier->to_port)};
    fds[1] = (struct pollfd){carrier->link, events_for(&carrier->to_port, &carrier->to_link)};
}

static bool is_pause(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

static void dispatch(struct carrier *carrier, const struct frame *frame)
{
    bool current = frame->stream == carrier->number && carrier->link >= 0;
    if (frame->type == CARRIER_DATA && current)
        buf_add(&carrier->to_link, frame->payload, frame->length);
    else if (frame->type == CARRIER_CLOSE && current)
        drop_link(carrier);
    else if (frame->type >= CARRIER_OPEN)
        carrier->control(carrier, frame);
}

static bool read_port(struct carrier *carrier)
{
    enum { READ_SIZE = 64 * 1024 };
    struct buf *in = &carrier->from_port;
    ssize_t got;
    /* A guest's port gives a page at a time. */
    while ((got = read(carrier->port, buf_reserve(in, READ_SIZE), READ_SIZE)) > 0) {
        buf_commit(in, got);
        if (in->length >= READ_SIZE)
            break;
    }
    bool open = got > 0 || is_pause(got);
    size_t used = 0;
    long size;
    struct frame frame;
    while ((size = frame_parse(in->data + used, in->length - used, CARRIER_MAX_PAYLOAD, &frame)) >
           0) {
        dispatch(carrier, &frame);
        used += size;
    }
    buf_drop_front(in, size < 0 ? in->length : used);
    if (size < 0 && carrier->link >= 0)
        end_link(carrier);
    return open;
}

/* Writes one frame at a time, so that a writer that is killed leaves no partial frame. */
static void write_port(struct carrier *carrier)
{
    struct buf *out = &carrier->to_port;
    size_t used = 0;
    while (used < out->length) {
        struct frame frame;
        if (!carrier->unsent)
            carrier->unsent =
                frame_parse(out->data + used, out->length - used, CARRIER_MAX_PAYLOAD, &frame);
        ssize_t sent = write(carrier->port, out->data + used, carrier->unsent);
        if (sent <= 0)
            break;
        carrier->unsent -= sent;
        used += sent;
    }
    buf_drop_front(out, used);
}

static void read_link(struct carrier *carrier, short events)
{
    char bytes[CARRIER_MAX_PAYLOAD];
    bool has_room = carrier->to_port.length < (size_t)CARRIER_BACKLOG + sizeof bytes;
    ssize_t got = has_room ? read(carrier->link, bytes, sizeof bytes) : 0;
    if (got > 0)
        carrier_send(carrier, CARRIER_DATA, bytes, got);
    else if (has_room ? !is_pause(got) : events & (POLLHUP | POLLERR))
        end_link(carrier);
}

static void write_link(struct carrier *carrier)
{
    ssize_t sent = write(carrier->link, carrier->to_link.data, carrier->to_link.length);
    if (sent > 0)
        buf_drop_front(&carrier->to_link, sent);
    else if (!is_pause(sent))
        end_link(carrier);
}

bool carrier_work(struct carrier *carrier, const struct pollfd fds[CARRIER_FDS])
{
    if (carrier->link >= 0 && fds[1].revents & ~POLLOUT)
        read_link(carrier, fds[1].revents);
    bool open = !(fds[0].revents & ~POLLOUT) || read_port(carrier);
    if (carrier->to_link.length)
        write_link(carrier);
    write_port(carrier);
    return open;
}

void carrier_close(struct carrier *carrier)
{
    drop_link(carrier);
    file_close(&carrier->port);
    buf_free(&carrier->from_port);
    buf_free(&carrier->to_port);
}
