/*
 * The client's end of a WebSocket, through wslay. Messages may be sent before it has opened. No
 * callback runs from inside a call to this module, and any callback may free the socket.
 */
#pragma once

#include "base/error.h"

#include <uv.h>

/* All but `closed` are optional. */
struct websocket_events {
    void (*opened)(void *user);
    void (*message)(void *user, bool is_text, const char *bytes, size_t length);
    void (*pong)(void *user);
    void (*drained)(void *user);
    void (*closed)(void *user, const struct error *error); /* the owner frees it */
};

struct websocket;

struct websocket *websocket_open(uv_loop_t *loop, const char *socket, const char *target,
                                 const struct websocket_events *events, void *user,
                                 struct error *error);
void websocket_free(struct websocket *websocket); /* NULL is allowed */
void websocket_send(struct websocket *websocket, const char *bytes, size_t length);
void websocket_ping(struct websocket *websocket);
size_t websocket_backlog(const struct websocket *websocket);
void websocket_pause(struct websocket *websocket, bool paused);
