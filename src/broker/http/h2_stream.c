#include "broker/http/h2_stream.h"

#include "base/text.h"

enum { FULL = 256 << 10, SLICE = 128 << 10, MOST_WIDE = 16 };
enum { UPLOAD_WINDOW = 1 << 20, DOWNLOAD_WINDOW = 6 << 20 }; /* a guest is near, a server far */

struct h2_stream *h2_stream_find(const struct h2 *h2, int32_t id)
{
    for (size_t i = 0; id && i < h2->stream_count; i++)
        if (h2->streams[i]->id == id)
            return h2->streams[i];
    return NULL;
}

static bool faces_guest(const struct h2_stream *stream)
{
    return stream->h2->options.events;
}

static void reset(struct h2_stream *stream, uint32_t code)
{
    if (stream->id && !stream->closed)
        nghttp2_submit_rst_stream(stream->h2->session, NGHTTP2_FLAG_NONE, stream->id, code);
    stream->closed = true;
}

static ssize_t give_body(nghttp2_session *session, int32_t id, uint8_t *room, size_t size,
                         uint32_t *flags, nghttp2_data_source *source UNUSED, void *user)
{
    struct h2_stream *stream = h2_stream_find(user, id);
    if (!stream || stream->closed)
        return NGHTTP2_ERR_DEFERRED; /* its reset is on the way */
    struct buf *body = &stream->out.body;
    size_t length = MIN(size, body->length - stream->out_at);
    memcpy(room, buf_text(body) + stream->out_at, length);
    stream->out_at += length;
    if (stream->out_at == body->length || stream->out_at > FULL) {
        buf_drop_front(body, stream->out_at);
        stream->out_at = 0;
    }
    if (body->length || !stream->out.complete)
        return length ? (ssize_t)length : NGHTTP2_ERR_DEFERRED;
    struct h2_fields fields = {0};
    h2_fields_of_trailers(&fields, &stream->out);
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (fields.count && nghttp2_submit_trailer(session, id, fields.items, fields.count) == 0)
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
    free(fields.items);
    return (ssize_t)length;
}

static void begin_message(struct h2_stream *stream)
{
    bool answers_head = stream->out.answers_head;
    http_begin(&stream->out, faces_guest(stream) ? HTTP_RESPONSE : HTTP_REQUEST);
    stream->out.answers_head = answers_head;
}

static void send_head(struct h2_stream *stream)
{
    nghttp2_session *session = stream->h2->session;
    const struct http_message *out = &stream->out;
    struct h2_fields fields = {0};
    h2_fields_of_head(&fields, out, stream->h2->options.secure);
    const nghttp2_data_provider provider = {.read_callback = give_body};
    bool is_bare = out->complete && !out->body.length && !out->trailer_count;
    const nghttp2_data_provider *body = is_bare ? NULL : &provider;
    stream->head_sent = out->method || out->status >= 200;
    int result;
    if (out->method)
        result = nghttp2_submit_request(session, NULL, fields.items, fields.count, body, NULL);
    else if (stream->head_sent)
        result = nghttp2_submit_response(session, stream->id, fields.items, fields.count, body);
    else
        result = nghttp2_submit_headers(session, NGHTTP2_FLAG_NONE, stream->id, NULL, fields.items,
                                        fields.count, NULL);
    free(fields.items);
    if (result < 0) {
        stream->fault = peer_declined;
        reset(stream, NGHTTP2_INTERNAL_ERROR);
    } else if (out->method) {
        stream->id = result;
    } else if (!stream->head_sent) {
        begin_message(stream);
    }
}

static void write_stream(struct peer *base, const char *bytes, size_t length)
{
    struct h2_stream *stream = (struct h2_stream *)base;
    for (size_t used = 0; used < length && !stream->closed && !stream->out.complete;) {
        used += http_read(&stream->out, bytes + used, length - used);
        if (stream->out.fault) {
            stream->fault = stream->out.fault;
            reset(stream, NGHTTP2_INTERNAL_ERROR);
        } else if (stream->head_sent) {
            nghttp2_session_resume_data(stream->h2->session, stream->id);
        } else if (stream->out.has_head) {
            send_head(stream);
        }
    }
    stream->was_full |= peer_is_full(base);
    h2_work_soon(stream->h2);
}

static bool is_full(const struct peer *base)
{
    const struct h2_stream *stream = (const struct h2_stream *)base;
    return !stream->closed && stream->out.body.length - stream->out_at > FULL;
}

static void pause_stream(struct peer *base, bool paused)
{
    struct h2_stream *stream = (struct h2_stream *)base;
    if (stream->paused && !paused)
        h2_work_soon(stream->h2);
    stream->paused = paused;
}

/* A whole response goes on being sent after its owner has let go. */
static void close_stream(struct peer *base, enum peer_closing how)
{
    struct h2_stream *stream = (struct h2_stream *)base;
    stream->let_go = true;
    stream->h2->options.quota->wide -= stream->wide;
    stream->h2->options.quota->streams -= faces_guest(stream);
    if (how != PEER_FINISH || !stream->out.complete)
        reset(stream, how == PEER_DECLINE ? NGHTTP2_REFUSED_STREAM
                      : how == PEER_DROP  ? NGHTTP2_CANCEL
                                          : NGHTTP2_INTERNAL_ERROR);
    h2_work_soon(stream->h2);
}

struct h2_stream *h2_stream_new(struct h2 *h2, int32_t id)
{
    static const struct peer_ops ops = {write_stream, is_full, pause_stream, close_stream};
    struct h2_stream *stream = mem_alloc(sizeof *stream);
    *stream = (struct h2_stream){{&ops}, h2, id};
    h2->options.quota->streams += faces_guest(stream);
    begin_message(stream);
    return ARRAY_PUSH(h2->streams, h2->stream_count) = stream;
}

void h2_stream_free(struct h2_stream *stream)
{
    buf_free(&stream->in);
    h2_head_free(&stream->head);
    http_free(&stream->out);
    free(stream);
}

void h2_stream_take_data(struct h2_stream *stream, const char *bytes, size_t length)
{
    http_add_body(&stream->in, bytes, length, stream->chunked, false);
    stream->unconsumed += length;
}

void h2_stream_take_frame(struct h2_stream *stream, const nghttp2_frame *frame)
{
    bool last = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
    if (frame->hd.type == NGHTTP2_HEADERS && !stream->has_head) {
        stream->out.answers_head = text_equal(stream->head.method, "HEAD");
        stream->head.answers_head = text_equal(stream->out.method, "HEAD");
        stream->has_head = !h2_head_is_interim(&stream->head);
        stream->chunked = h2_head_write(&stream->head, !last, &stream->in);
    } else if (last && stream->chunked) {
        h2_head_write_trailers(&stream->head, &stream->in);
    }
    stream->in_ended |= last;
    h2_head_free(&stream->head);
}

static void open_window(struct h2_stream *stream, size_t length)
{
    nghttp2_session *session = stream->h2->session;
    struct h2_quota *quota = stream->h2->options.quota;
    nghttp2_session_consume_stream(session, stream->id, length);
    stream->received += length;
    if (!stream->wide && stream->received > H2_WINDOW / 2 && quota->wide < MOST_WIDE) {
        stream->wide = true;
        quota->wide++;
        nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, stream->id,
                                              faces_guest(stream) ? UPLOAD_WINDOW
                                                                  : DOWNLOAD_WINDOW);
    }
}

/* In slices, so that an owner that is full can pause before it has copies of a whole window. */
static void deliver_slice(struct h2_stream *stream)
{
    struct buf *in = &stream->in;
    size_t at = stream->in_at, length = MIN(in->length - at, SLICE);
    size_t consumed = MIN(stream->unconsumed, length);
    stream->unconsumed -= consumed;
    open_window(stream, consumed);
    stream->base.events->data(stream->base.user, in->data + at, length);
    stream->in_at += length;
    if (stream->in_at == in->length || stream->let_go) {
        buf_free(in);
        stream->in_at = 0;
    } else if (stream->in_at >= in->length / 2) {
        buf_drop_front(in, stream->in_at);
        stream->in_at = 0;
    }
}

void h2_stream_deliver(struct h2_stream *stream)
{
    struct peer *base = &stream->base;
    while (!stream->let_go && !stream->paused && stream->in.length)
        deliver_slice(stream);
    if (!stream->let_go && stream->was_full && !peer_is_full(base)) {
        stream->was_full = false;
        base->events->drained(base->user);
    }
    /* What a server has sent counts, but a guest that has gone needs no answer. */
    bool is_over = stream->closed && (faces_guest(stream) || !stream->in.length);
    if (!stream->let_go && is_over && !stream->end_told) {
        stream->end_told = true;
        base->events->end(base->user, stream->fault);
    }
}
