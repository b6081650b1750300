/*
 * A conversation in HTTP/1 with a guest: a whole flow, or one stream of it. Requests are taken one
 * at a time: each is judged, given its credential and sent on, and its response streamed back.
 */
#pragma once

#include "broker/relay/flow.h"

/* Adds one to the flow. It takes `guest`, and any refusal that the flow has. */
void session_start(struct flow *flow, struct peer *guest, const struct buf *opening);
void session_review(struct http_session *session); /* see flow_review() */
/* False unless that is the id of the request which it has parked. */
bool session_decide(struct http_session *session, const char *id, bool approved);
void session_end(struct http_session *session);
