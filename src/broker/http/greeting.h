/* What the first bytes of a connection say about it. */
#pragma once

#include "base/buf.h"

enum { GREETING_LIMIT = 64 * 1024 };

#define GREETING_H2_START "PRI * HTTP/2.0\r\n"

enum greeting {
    GREETING_PARTIAL, /* more bytes will tell */
    GREETING_TLS,
    GREETING_HTTP,
    GREETING_H2, /* in the clear, as gRPC often is */
    GREETING_OTHER,
    GREETING_BROKEN, /* it begins as TLS, but is no ClientHello that has one meaning */
};

/* For TLS, appends the server name, if there is one. */
enum greeting greeting_read(const char *bytes, size_t length, struct buf *server_name);
