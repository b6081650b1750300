/*
 * Reading HTTP/1 messages, one at a time, with llhttp. Only a message whose framing has one meaning
 * gets through, and whoever passes it on writes it out afresh.
 */
#pragma once

#include "base/buf.h"

#include <llhttp.h>

enum { HTTP_HEAD_LIMIT = 128 * 1024 };

enum http_framing { HTTP_NO_BODY, HTTP_LENGTH, HTTP_CHUNKED, HTTP_UNTIL_CLOSE };

struct http_header {
    struct buf name, value;
};

struct http_message {
    llhttp_t parser;
    bool answers_head; /* set it for a response to HEAD */
    size_t head_size;
    bool in_name;

    /* Complete once `has_head` is set. */
    const char *method;
    int status;
    struct buf target; /* of a response, its reason phrase */
    struct http_header *headers;
    size_t header_count;
    enum http_framing framing;
    bool is_old, keep_alive; /* HTTP/1.0 */
    bool has_head, complete;

    struct buf body; /* what has come so far, without chunk marks; the caller empties it */
    struct http_header *trailers;
    size_t trailer_count;
    const char *fault;
};

/* Starts a message, in place of the last one or of {0}. The message must not move. */
void http_begin(struct http_message *message, llhttp_type_t type);
void http_free(struct http_message *message);
/* Returns how many bytes belong to this message. Check `fault` afterwards. */
size_t http_read(struct http_message *message, const char *bytes, size_t length);

const char *http_header(const struct http_message *message, const char *name); /* first or NULL */
size_t http_count(const struct http_message *message, const char *name);
bool http_has_token(const struct http_message *message, const char *name, const char *token);
bool http_is_among(const char *name, const char *const *names); /* in any case */
bool http_is_method(const char *name);
bool http_is_local(const char *name); /* that header is about one hop, or about framing */
bool http_is_grpc(const struct http_message *message);
void http_remove_header(struct http_message *message, const char *name);

/* Appends the headers that are neither local nor in `omitted`. */
void http_add_headers(struct buf *out, const struct http_message *message,
                      const char *const *omitted);
void http_add_framing(struct buf *out, const struct http_message *message, bool chunked);
void http_add_body(struct buf *out, const char *bytes, size_t length, bool chunked, bool last);
/* Ends a chunked body, in place of `last`. */
void http_add_trailers(struct buf *out, const struct http_message *message);

char *http_basic(const char *user_and_password);    /* "Basic ..." */
char *http_decode_basic(const char *authorization); /* "USER:PASSWORD", or NULL */
