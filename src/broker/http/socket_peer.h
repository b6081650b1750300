/* A peer that is a socket, with or without TLS. Nothing leaves until the handshake has succeeded.
 */
#pragma once

#include "broker/http/peer.h"

#include <openssl/ssl.h>
#include <uv.h>

/* Takes the socket and `ssl`, which may be NULL. */
struct peer *socket_peer_new(uv_loop_t *loop, int fd, SSL *ssl, const struct peer_events *events,
                             void *user);
/* Takes bytes that were read from the socket earlier. Events run from inside this call. */
void socket_peer_feed(struct peer *base, const char *bytes, size_t length);
bool socket_peer_is_gone(const struct peer *base);  /* it has closed, not just ended its half */
bool socket_peer_chose_h2(const struct peer *base); /* in the TLS handshake */
