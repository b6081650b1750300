/*
 * Between h2.c and its streams. nghttp2's callbacks only store what came; the events of a stream's
 * owner run later, from h2_stream_deliver(), so that an owner may do anything.
 */
#pragma once

#include "broker/http/h2.h"
#include "broker/http/h2_text.h"

enum { H2_WINDOW = 256 << 10 };

struct h2 {
    struct h2_options options;
    struct peer *socket; /* NULL once the connection is over */
    nghttp2_session *session;
    uv_timer_t *timer;
    struct h2_stream **streams;
    size_t stream_count;
    bool released, winding_down, end_told;
};

struct h2_stream {
    struct peer base; /* with no events while nobody has taken it over */
    struct h2 *h2;
    int32_t id; /* 0 until its request is written */
    bool let_go, closed, end_told;
    const char *fault; /* why it closed early */

    struct h2_head head;
    struct buf in;
    size_t in_at;
    size_t unconsumed; /* of the bytes in `in`, those that count against the window */
    uint64_t received;
    bool has_head, chunked, in_ended, paused, wide;

    struct http_message out;
    size_t out_at; /* in its body */
    bool head_sent, was_full;
};

void h2_work_soon(struct h2 *h2);

struct h2_stream *h2_stream_new(struct h2 *h2, int32_t id);
struct h2_stream *h2_stream_find(const struct h2 *h2, int32_t id);
void h2_stream_free(struct h2_stream *stream);
void h2_stream_take_data(struct h2_stream *stream, const char *bytes, size_t length);
void h2_stream_take_frame(struct h2_stream *stream, const nghttp2_frame *frame);
void h2_stream_deliver(struct h2_stream *stream);
