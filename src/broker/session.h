/*
 * A flow that speaks HTTP/1, in the clear or under our certificate. Requests are taken one at a
 * time: each is judged, given its credential and sent on, and its response streamed back.
 */
#pragma once

#include "broker/flow.h"

/* Takes `fd` and `ssl`, which may be NULL. With flow->refusal set, that is all it will answer. */
void session_start(struct flow *flow, int fd, SSL *ssl, const struct buf *opening);
void session_review(struct http_session *session); /* see flow_review() */
void session_end(struct http_session *session);    /* for flow_close(); NULL is allowed */
