/* The headers of an HTTP/2 stream as HTTP/1 text, and the other way. Pure. */
#pragma once

#include "broker/http/http.h"

#include <nghttp2/nghttp2.h>

/* One block of headers that nghttp2 has checked, gathered field by field. {0} is empty. */
struct h2_head {
    char *method, *path, *authority, *status, *length;
    struct buf lines, cookies;
    size_t size;
    bool answers_head; /* set it for a response to HEAD */
    bool has_trailers; /* it says that it will, or is gRPC's */
};

bool h2_head_add(struct h2_head *head, const char *name,
                 const char *value); /* false if too large */
bool h2_head_is_interim(const struct h2_head *head);
/* Appends it as a message's head, and returns whether the body must follow in chunks. */
bool h2_head_write(const struct h2_head *head, bool has_body, struct buf *out);
void h2_head_write_trailers(const struct h2_head *head, struct buf *out); /* they end the chunks */
void h2_head_free(struct h2_head *head);

/* They point into the message, and into themselves. The caller frees `items`. */
struct h2_fields {
    nghttp2_nv *items;
    size_t count;
    char status[8];
};

void h2_fields_of_head(struct h2_fields *fields, const struct http_message *message, bool secure);
void h2_fields_of_trailers(struct h2_fields *fields, const struct http_message *message);
