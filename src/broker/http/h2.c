#include "base/loop.h"
#include "broker/common/protocol.h"
#include "broker/http/h2_stream.h"

enum { STREAMS_AT_ONCE = 100, BATCH = 128 << 10 };

static int on_begin_headers(nghttp2_session *session UNUSED, const nghttp2_frame *frame, void *user)
{
    if (frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST)
        h2_stream_new(user, frame->hd.stream_id);
    return 0;
}

static struct h2_stream *find_wanted(const struct h2 *h2, int32_t id)
{
    struct h2_stream *stream = h2_stream_find(h2, id);
    return stream && !stream->let_go ? stream : NULL;
}

/* nghttp2 ends both with a NUL, and has refused any NUL, CR or LF inside them. */
static int on_header(nghttp2_session *session UNUSED, const nghttp2_frame *frame,
                     const uint8_t *name, size_t name_length UNUSED, const uint8_t *value,
                     size_t value_length UNUSED, uint8_t flags UNUSED, void *user)
{
    struct h2_stream *stream = find_wanted(user, frame->hd.stream_id);
    return !stream || h2_head_add(&stream->head, (const char *)name, (const char *)value)
               ? 0
               : NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

/* Only each stream's own window holds the sender back, so that one stalls no other. */
static int on_data(nghttp2_session *session, uint8_t flags UNUSED, int32_t id, const uint8_t *bytes,
                   size_t length, void *user)
{
    struct h2_stream *stream = find_wanted(user, id);
    nghttp2_session_consume_connection(session, length);
    if (stream)
        h2_stream_take_data(stream, (const char *)bytes, length);
    return 0;
}

static int on_frame(nghttp2_session *session UNUSED, const nghttp2_frame *frame, void *user)
{
    struct h2_stream *stream = find_wanted(user, frame->hd.stream_id);
    if (stream && (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA))
        h2_stream_take_frame(stream, frame);
    return 0;
}

/* Once a guest has the whole response, the rest of its request is not wanted. */
static int on_frame_sent(nghttp2_session *session, const nghttp2_frame *frame, void *user)
{
    const struct h2 *h2 = user;
    bool is_last = (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
                   frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
    if (is_last && h2->options.events &&
        !nghttp2_session_get_stream_remote_close(session, frame->hd.stream_id))
        nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, frame->hd.stream_id,
                                  NGHTTP2_NO_ERROR);
    return 0;
}

static int on_stream_closed(nghttp2_session *session UNUSED, int32_t id, uint32_t code, void *user)
{
    struct h2_stream *stream = h2_stream_find(user, id);
    if (stream && !stream->closed) {
        stream->closed = true;
        stream->fault = code == NGHTTP2_REFUSED_STREAM ? peer_declined : NULL;
    }
    return 0;
}

static void hang_up(struct h2 *h2, const char *fault)
{
    peer_close(h2->socket, PEER_FINISH);
    h2->socket = NULL;
    for (size_t i = 0; i < h2->stream_count; i++) {
        struct h2_stream *stream = h2->streams[i];
        if (!stream->closed)
            stream->fault = stream->id ? fault : peer_declined;
        stream->closed = true;
    }
}

static void send_frames(struct h2 *h2)
{
    AUTO_BUF struct buf batch = {0};
    ssize_t length = 1;
    while (h2->socket && length > 0 && !peer_is_full(h2->socket)) {
        const uint8_t *bytes;
        while (batch.length < BATCH && (length = nghttp2_session_mem_send(h2->session, &bytes)) > 0)
            buf_add(&batch, bytes, length);
        peer_write(h2->socket, batch.data, batch.length);
        buf_truncate(&batch, 0);
    }
    if (length < 0 ||
        !(nghttp2_session_want_read(h2->session) || nghttp2_session_want_write(h2->session)))
        hang_up(h2, NULL);
}

/* A guest's stream is announced once its head is whole. */
static void deliver(struct h2 *h2)
{
    for (size_t i = 0; i < h2->stream_count; i++) {
        struct h2_stream *stream = h2->streams[i];
        if (!stream->base.events && !stream->let_go) {
            if (stream->closed || h2->winding_down ||
                h2->options.quota->streams > BROKER_MAX_CONNECTIONS)
                peer_close(&stream->base, PEER_DECLINE);
            else if (stream->has_head)
                h2->options.events->stream(h2->options.user, &stream->base);
        }
        if (stream->base.events)
            h2_stream_deliver(stream);
    }
}

static void sweep(struct h2 *h2)
{
    for (size_t i = h2->stream_count; i-- > 0;)
        if (h2->streams[i]->let_go && h2->streams[i]->closed) {
            h2_stream_free(h2->streams[i]);
            ARRAY_REMOVE(h2->streams, h2->stream_count, i);
        }
}

/* Sending makes room and closes streams, which their owners must then hear of. */
static void work(uv_timer_t *timer)
{
    struct h2 *h2 = timer->data;
    deliver(h2);
    uv_timer_stop(timer);
    send_frames(h2);
    deliver(h2);
    sweep(h2);
    if (!h2->released && !h2->socket && h2->options.events && !h2->end_told) {
        h2->end_told = true;
        h2->options.events->end(h2->options.user);
    }
    if (h2->released && !h2->stream_count) {
        peer_close(h2->socket, PEER_FINISH);
        nghttp2_session_del(h2->session);
        loop_drop(timer);
        free(h2->streams);
        free(h2);
    }
}

void h2_work_soon(struct h2 *h2)
{
    loop_soon(h2->timer, work, 0);
}

void h2_feed(struct h2 *h2, const char *bytes, size_t length)
{
    if (nghttp2_session_mem_recv(h2->session, (const uint8_t *)bytes, length) < 0)
        hang_up(h2, "it broke the rules of HTTP/2");
    work(h2->timer);
}

static void on_socket_data(void *user, const char *bytes, size_t length)
{
    h2_feed(user, bytes, length);
}

static void on_socket_end(void *user, const char *fault)
{
    hang_up(user, fault);
    h2_work_soon(user);
}

static void on_socket_drained(void *user)
{
    h2_work_soon(user);
}

static void start_session(struct h2 *h2)
{
    nghttp2_session_callbacks *callbacks;
    nghttp2_option *option;
    if (nghttp2_session_callbacks_new(&callbacks) || nghttp2_option_new(&option))
        abort();
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
    nghttp2_option_set_no_auto_window_update(option, true);
    nghttp2_option_set_no_closed_streams(option, true);
    nghttp2_option_set_max_send_header_block_length(option, (size_t)2 * HTTP_HEAD_LIMIT);
    if ((h2->options.events ? nghttp2_session_server_new2
                            : nghttp2_session_client_new2)(&h2->session, callbacks, h2, option))
        abort();
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_option_del(option);
}

struct h2 *h2_new(struct peer *socket, const struct h2_options *options)
{
    static const struct peer_events events = {on_socket_data, on_socket_end, on_socket_drained};
    struct h2 *h2 = mem_alloc(sizeof *h2);
    *h2 = (struct h2){*options, socket, .timer = loop_timer(options->loop, h2)};
    socket->events = &events;
    socket->user = h2;
    start_session(h2);
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, H2_WINDOW},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, HTTP_HEAD_LIMIT},
        options->events
            ? (nghttp2_settings_entry){NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, STREAMS_AT_ONCE}
            : (nghttp2_settings_entry){NGHTTP2_SETTINGS_ENABLE_PUSH, 0}};
    nghttp2_submit_settings(h2->session, NGHTTP2_FLAG_NONE, settings, COUNT(settings));
    nghttp2_session_set_local_window_size(h2->session, NGHTTP2_FLAG_NONE, 0,
                                          NGHTTP2_MAX_WINDOW_SIZE);
    h2_work_soon(h2);
    return h2;
}

void h2_release(struct h2 *h2)
{
    if (!h2)
        return;
    h2->released = true;
    if (h2->options.events)
        hang_up(h2, NULL);
    for (size_t i = 0; i < h2->stream_count; i++)
        if (!h2->streams[i]->base.events && !h2->streams[i]->let_go)
            peer_close(&h2->streams[i]->base, PEER_DROP);
    h2_work_soon(h2);
}

struct peer *h2_open(struct h2 *h2)
{
    return h2 && h2->socket && nghttp2_session_check_request_allowed(h2->session)
               ? &h2_stream_new(h2, 0)->base
               : NULL;
}

void h2_wind_down(struct h2 *h2)
{
    h2->winding_down = true;
    nghttp2_submit_goaway(h2->session, NGHTTP2_FLAG_NONE,
                          nghttp2_session_get_last_proc_stream_id(h2->session), NGHTTP2_NO_ERROR,
                          NULL, 0);
    h2_work_soon(h2);
}
