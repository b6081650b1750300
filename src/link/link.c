#include "link/link.h"

#include "base/text.h"
#include "base/wire.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

/* A guest that sends and never reads could otherwise make our replies pile up without end. */
enum { BACKLOG_LIMIT = 256 << 20 };
/* Bounds the descriptors that wait in the backlog, at one for each LINK_CONNECTED. */
enum { HAND_OVER_BACKLOG = 256 * (FRAME_HEADER + 4) };

struct stream {
    struct link *link;
    uint32_t id;
    const struct stream_events *events;
    void *user;
    struct buf backlog;
    size_t may_send, may_receive, consumed;
    struct session_mark *mark;
    bool opened, ending, ended;
};

struct link {
    struct wire *wire;
    const struct link_events *events;
    void *user;
    struct stream **streams;
    size_t stream_count;
    uint32_t next_id;
    bool greeted, ready, plain;
    struct buf egress_fault;
};

static void send_frame(struct stream *stream, uint8_t type, const int32_t *numbers, size_t count,
                       const void *bytes, size_t length)
{
    AUTO_BUF struct buf out = {0};
    frame_add_numbers(&out, stream->id, type, numbers, count, bytes, length);
    wire_write(stream->link->wire, out.data, out.length);
}

static void flush_stream(struct stream *stream)
{
    size_t sent = 0;
    for (size_t size; (size = MIN(stream->backlog.length - sent, stream->may_send)); sent += size) {
        size = MIN(size, LINK_MAX_DATA);
        send_frame(stream, LINK_DATA, NULL, 0, stream->backlog.data + sent, size);
        stream->may_send -= size;
    }
    buf_drop_front(&stream->backlog, sent);
    if (stream->ending && !stream->ended && !stream->backlog.length) {
        stream->ended = true;
        send_frame(stream, LINK_EOF, NULL, 0, NULL, 0);
    }
}

static void remove_stream(struct stream *stream)
{
    struct link *link = stream->link;
    ARRAY_REMOVE_VALUE(link->streams, link->stream_count, stream);
    buf_free(&stream->backlog);
    free(stream);
}

static void end_stream(struct stream *stream, int status, const char *reason)
{
    const struct stream_events *events = stream->events;
    void *user = stream->user;
    remove_stream(stream);
    events->closed(user, status, reason);
}

/* Avoids calling the file's filesystem, which could be a FUSE server that never answers. */
static bool is_pty_master(int fd)
{
    struct statx status;
    unsigned number;
    return statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status) == 0 &&
           S_ISCHR(status.stx_mode) && status.stx_rdev_major == 5 && status.stx_rdev_minor == 2 &&
           ioctl(fd, TIOCGPTN, &number) == 0;
}

static const char *on_opened(struct link *link, struct stream *stream, const struct frame *frame)
{
    int pty = frame_number(frame, 1) ? wire_take_fd(link->wire) : -1;
    bool genuine = !frame_number(frame, 1) || (pty >= 0 && is_pty_master(pty));
    bool wanted = genuine && stream && !stream->opened && stream->events->opened;
    if (genuine && stream && stream->mark)
        *stream->mark = (struct session_mark){true, (uint32_t)frame_number(frame, 2)};
    if (wanted) {
        stream->opened = true;
        stream->events->opened(stream->user, frame_number(frame, 0), pty);
    } else if (pty >= 0) {
        wire_discard_fd(pty);
    }
    return genuine ? NULL : "it sent a descriptor that is no terminal";
}

static const char *on_credit(struct stream *stream, int32_t credit)
{
    if (credit < 0 || (size_t)credit > LINK_WINDOW - stream->may_send)
        return "it acknowledged data that was never sent";
    stream->may_send += credit;
    bool waiting = stream->backlog.length;
    flush_stream(stream);
    if (waiting && !stream->backlog.length && stream->events->drained)
        stream->events->drained(stream->user);
    return NULL;
}

static void on_error(struct stream *stream, const struct frame *frame)
{
    AUTO_BUF struct buf reason = {0};
    text_add_safe(&reason, frame->payload, MIN(frame->length, 1000), TEXT_ONE_LINE);
    end_stream(stream, STREAM_FAILED, buf_text(&reason));
}

/* Returns the fault, if any. */
static const char *on_stream_frame(struct stream *stream, const struct frame *frame)
{
    const struct stream_events *events = stream->events;
    switch (frame->type) {
    case LINK_DATA:
    case LINK_STDERR:
        if (frame->length > stream->may_receive)
            return "it sent more than its window";
        stream->may_receive -= frame->length;
        if (stream->mark)
            stream->mark->position += frame->length;
        if (events->data)
            events->data(stream->user, frame->type == LINK_STDERR, frame->payload, frame->length);
        break;
    case LINK_EOF:
        if (events->eof)
            events->eof(stream->user);
        break;
    case LINK_CREDIT:
        return on_credit(stream, frame_number(frame, 0));
    case LINK_INFO:
        if (events->programs)
            events->programs(stream->user, frame_field(frame, "programs", NULL));
        if (events->info)
            events->info(stream->user, frame_field(frame, "cwd", NULL),
                         frame_field(frame, "command", NULL));
        break;
    case LINK_EXIT:
        end_stream(stream, frame_number(frame, 0) & 0xff, NULL);
        break;
    case LINK_ERROR:
        on_error(stream, frame);
        break;
    default:
        break;
    }
    return NULL;
}

static const char *on_connect(struct link *link, const struct frame *frame)
{
    const char *port = frame_field(frame, "port", NULL);
    struct link_call call = {frame->stream, frame_field(frame, "host", NULL),
                             .takes_socket = frame_field(frame, "pass", NULL)};
    long number = 0;
    if (!call.id || call.id % 2 || !call.host || !port || !text_parse_int(port, 0, 65535, &number))
        return "it asked for a malformed connection";
    call.port = (int)number;
    size_t calls = 0;
    for (size_t i = 0; i < link->stream_count; i++)
        calls += link->streams[i]->id % 2 == 0;
    if (link->events->called && calls < LINK_MAX_CALLS)
        link->events->called(link->user, &call);
    else
        link_refuse(link, &call);
    return NULL;
}

static const char *on_frame(struct link *link, const struct frame *frame)
{
    if (frame->type == LINK_HELLO || frame->type == LINK_READY) {
        bool *flag = frame->type == LINK_HELLO ? &link->greeted : &link->ready;
        if (!*flag) {
            *flag = true;
            link->events->changed(link->user);
        }
        return NULL;
    }
    if (frame->type == LINK_NO_EGRESS && !link->egress_fault.length) {
        text_add_safe(&link->egress_fault, frame->payload, MIN(frame->length, 200), TEXT_ONE_LINE);
        link->events->changed(link->user);
        return NULL;
    }
    struct stream *stream = NULL;
    for (size_t i = 0; i < link->stream_count && !stream; i++)
        if (link->streams[i]->id == frame->stream)
            stream = link->streams[i];
    if (frame->type == LINK_CONNECT)
        return stream ? "it used a stream twice" : on_connect(link, frame);
    if (frame->type == LINK_OPENED)
        return on_opened(link, stream, frame);
    return stream ? on_stream_frame(stream, frame) : NULL; /* one that we have just closed */
}

static size_t on_data(void *user, const char *bytes, size_t length)
{
    struct link *link = user;
    struct frame frame;
    long size = frame_parse(bytes, length, LINK_MAX_DATA, &frame);
    const char *fault = NULL;
    if (size < 0)
        fault = "it sent an oversized frame";
    else if (wire_backlog(link->wire) > BACKLOG_LIMIT)
        fault = "it has stopped reading";
    else if (size)
        fault = on_frame(link, &frame);
    if (fault)
        link->events->lost(link->user, fault);
    return fault ? length : (size_t)size;
}

static void on_end(void *user)
{
    struct link *link = user;
    link->events->lost(link->user, NULL);
}

struct link *link_new(uv_loop_t *loop, int fd, const struct link_events *events, void *user)
{
    static const struct wire_events wire_events = {on_data, on_end};
    struct link *link = mem_alloc(sizeof *link);
    *link = (struct link){.events = events, .user = user, .next_id = 1};
    link->wire = wire_new(loop, fd, &wire_events, link);
    wire_accept_fds(link->wire);
    return link;
}

void link_free(struct link *link)
{
    if (!link)
        return;
    while (link->stream_count)
        end_stream(link->streams[link->stream_count - 1], STREAM_LOST,
                   "the connection to the branch ended");
    wire_free(link->wire);
    buf_free(&link->egress_fault);
    free(link->streams);
    free(link);
}

void link_set_plain(struct link *link)
{
    link->plain = true;
}

bool link_greeted(const struct link *link)
{
    return link && link->greeted;
}

bool link_ready(const struct link *link)
{
    return link_greeted(link) && link->ready;
}

static void add_fields(struct buf *fields, const struct command *command, bool plain)
{
    for (const char *const *arg = command->argv; arg && *arg; arg++)
        frame_add_field(fields, "arg", *arg);
    for (const char *const *entry = command->env; entry && *entry; entry++)
        frame_add_field(fields, "env", *entry);
    frame_add_field(fields, "user", command->user);
    frame_add_field(fields, "cwd", command->cwd);
    frame_add_field(fields, "fallback", command->fallback_cwd);
    frame_add_field(fields, "login", command->login ? "1" : NULL);
    frame_add_field(fields, "session", command->session);
    frame_add_field(fields, "pass", command->session && !plain ? "1" : NULL);
    frame_add_field(fields, "join", command->join ? "1" : NULL);
    if (command->mark && command->mark->known)
        buf_printf(fields, "from=%u%c", command->mark->position, '\0');
    if (command->cols)
        buf_printf(fields, "cols=%d%crows=%d%c", command->cols, '\0', command->rows, '\0');
}

void link_send_egress(struct link *link, const struct buf *fields, bool offer_sockets)
{
    AUTO_BUF struct buf out = {0};
    frame_add(&out, 0, LINK_EGRESS, fields->data, fields->length);
    int sample = offer_sockets && !link->plain ? eventfd(0, EFD_CLOEXEC) : -1;
    if (sample >= 0)
        wire_write_fd(link->wire, out.data, out.length, sample);
    else
        wire_write(link->wire, out.data, out.length);
}

const char *link_egress_fault(const struct link *link)
{
    return link && link->egress_fault.length ? link->egress_fault.data : NULL;
}

void link_refuse(struct link *link, const struct link_call *call)
{
    send_frame(&(struct stream){link, call->id}, LINK_CLOSE, NULL, 0, NULL, 0);
}

bool link_hand_over(struct link *link, const struct link_call *call, int fd)
{
    if (!call->takes_socket || link->plain || wire_backlog(link->wire) > HAND_OVER_BACKLOG)
        return false;
    AUTO_BUF struct buf out = {0};
    frame_add_numbers(&out, call->id, LINK_CONNECTED, FRAME_NUMBERS(1), NULL, 0);
    wire_write_fd(link->wire, out.data, out.length, fd);
    return true;
}

static struct stream *add_stream(struct link *link, uint32_t id, const struct stream_events *events,
                                 void *user)
{
    struct stream *stream = mem_alloc(sizeof *stream);
    *stream = (struct stream){
        link, id, events, user, .may_send = LINK_WINDOW, .may_receive = LINK_WINDOW};
    ARRAY_PUSH(link->streams, link->stream_count) = stream;
    return stream;
}

struct stream *stream_accept(struct link *link, const struct link_call *call,
                             const struct stream_events *events, void *user)
{
    struct stream *stream = add_stream(link, call->id, events, user);
    send_frame(stream, LINK_CONNECTED, FRAME_NUMBERS(0), NULL, 0);
    return stream;
}

struct stream *stream_open(struct link *link, const struct command *command,
                           const struct stream_events *events, void *user)
{
    struct stream *stream = add_stream(link, link->next_id, events, user);
    link->next_id += 2;
    AUTO_BUF struct buf fields = {0};
    add_fields(&fields, command, link->plain);
    stream->mark = command->mark;
    send_frame(stream, LINK_OPEN, NULL, 0, fields.data, fields.length);
    return stream;
}

void stream_close(struct stream *stream)
{
    if (stream) {
        send_frame(stream, LINK_CLOSE, NULL, 0, NULL, 0);
        remove_stream(stream);
    }
}

void stream_abandon(struct stream *stream)
{
    if (stream)
        remove_stream(stream);
}

void stream_write(struct stream *stream, const void *bytes, size_t length)
{
    buf_add(&stream->backlog, bytes, length);
    flush_stream(stream);
}

void stream_end(struct stream *stream)
{
    stream->ending = true;
    flush_stream(stream);
}

size_t stream_backlog(const struct stream *stream)
{
    return stream->backlog.length;
}

void stream_consumed(struct stream *stream, size_t length)
{
    stream->consumed += length;
    if (stream->consumed >= LINK_WINDOW / 4) {
        send_frame(stream, LINK_CREDIT, FRAME_NUMBERS((int32_t)stream->consumed), NULL, 0);
        stream->may_receive += stream->consumed;
        stream->consumed = 0;
    }
}

void stream_resize(struct stream *stream, int cols, int rows)
{
    send_frame(stream, LINK_RESIZE, FRAME_NUMBERS(cols, rows), NULL, 0);
}

void stream_signal(struct stream *stream, int signal)
{
    send_frame(stream, LINK_SIGNAL, FRAME_NUMBERS(signal), NULL, 0);
}
