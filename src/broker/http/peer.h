/*
 * One end of a conversation in HTTP/1: a socket, or an HTTP/2 stream that is made to look like one.
 * No event runs from inside a call to this module, and any event may close the peer.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct peer_events {
    void (*data)(void *user, const char *bytes, size_t length);
    void (*end)(void *user, const char *fault); /* once; `fault` is NULL for a plain end */
    void (*drained)(void *user);                /* also when a TLS handshake has succeeded */
};

/* The fault of a server that has not acted on the request, so that it is safe to send again. */
extern const char peer_declined[];

enum peer_closing {
    PEER_DROP,
    PEER_FINISH,  /* after a proper end of what was written */
    PEER_DECLINE, /* tells a client that it may send its request again */
};

struct peer {
    const struct peer_ops *ops;
    const struct peer_events *events; /* whoever takes a peer over sets these two at once */
    void *user;
};

struct peer_ops {
    void (*write)(struct peer *peer, const char *bytes, size_t length);
    bool (*is_full)(const struct peer *peer);
    void (*pause)(struct peer *peer, bool paused);
    void (*close)(struct peer *peer, enum peer_closing how);
};

void peer_write(struct peer *peer, const char *bytes, size_t length);
/* These three allow NULL. */
bool peer_is_full(const struct peer *peer); /* then `drained` will follow */
void peer_pause(struct peer *peer, bool paused);
void peer_close(struct peer *peer, enum peer_closing how);
