/*
 * One end of an HTTP conversation: a socket, with or without TLS. Callbacks run from the loop or
 * from peer_feed(), and may free the peer.
 */
#pragma once

#include <openssl/ssl.h>
#include <stdbool.h>
#include <uv.h>

struct peer_events {
    void (*data)(void *user, const char *bytes, size_t length);
    void (*end)(void *user, const char *fault); /* once; `fault` is NULL for a plain end */
    void (*drained)(void *user);
};

struct peer;

/* Takes the socket and `ssl`, which may be NULL. */
struct peer *peer_new(uv_loop_t *loop, int fd, SSL *ssl, const struct peer_events *events,
                      void *user);
void peer_free(struct peer *peer);   /* NULL is allowed */
void peer_finish(struct peer *peer); /* the same, after a proper end of what was written */
void peer_feed(struct peer *peer, const char *bytes, size_t length); /* that were read earlier */

/* Under TLS, nothing leaves until the handshake has succeeded. */
void peer_write(struct peer *peer, const void *bytes, size_t length);
bool peer_is_full(const struct peer *peer); /* then `drained` will follow */
bool peer_is_gone(const struct peer *peer); /* it has closed, not just ended its half */
void peer_pause(struct peer *peer, bool paused);
