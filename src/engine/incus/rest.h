/* HTTP requests to one unix socket: libcurl's multi interface, on the libuv loop. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <uv.h>

struct rest_request {
    const char *method, *target;
    const char *const *headers;
    const char *body; /* copied */
    size_t length;
    const char *file; /* to send instead */
    bool untimed;     /* it has no time limit */
};

struct rest_response {
    long status;
    struct buf body;
    char *etag;
    struct error error; /* if there was no answer */
};

struct rest_events {
    void (*done)(void *user, const struct rest_response *response); /* after it, the call is gone */
    void (*progress)(void *user, double fraction);                  /* of a file */
};

struct rest;
struct rest_call;

struct rest *rest_new(uv_loop_t *loop, const char *socket, struct error *error);
void rest_free(struct rest *rest); /* once it has no calls */
/* No callback runs from inside this. */
struct rest_call *rest_send(struct rest *rest, const struct rest_request *request,
                            const struct rest_events *events, void *user, struct error *error);
void rest_cancel(struct rest_call *call);                         /* no callback follows */
void rest_fail_all(struct rest *rest, const struct error *error); /* runs their callbacks */
