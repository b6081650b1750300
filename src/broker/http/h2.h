/*
 * An HTTP/2 connection, through nghttp2. Each stream is a peer that carries one request and its
 * response as HTTP/1 text, so a session judges it exactly as it does any other.
 */
#pragma once

#include "broker/http/peer.h"

#include <uv.h>

/* What one branch's connections share, to bound the memory that they can fill. */
struct h2_quota {
    int streams; /* that the guest has open */
    int wide;    /* that have a window large enough for a download from far away */
};

struct h2_events {
    void (*stream)(void *user, struct peer *stream); /* take it over, or close it */
    void (*end)(void *user);                         /* the connection is over; once */
};

struct h2_options {
    uv_loop_t *loop;
    struct h2_quota *quota; /* it must outlast the streams */
    bool secure;
    const struct h2_events *events; /* to serve a guest; NULL to call a server */
    void *user;
};

struct h2;

struct h2 *h2_new(struct peer *socket, const struct h2_options *options); /* takes the socket */
/* No event runs after this, and it is freed once its streams are closed. NULL is allowed. */
void h2_release(struct h2 *h2);
/* Takes bytes that were read earlier. Events run from inside this call. */
void h2_feed(struct h2 *h2, const char *bytes, size_t length);

struct peer *h2_open(struct h2 *h2); /* a stream to the server, or NULL if it takes no more */
void h2_wind_down(struct h2 *h2); /* declines the guest's next streams, and ends after the rest */
