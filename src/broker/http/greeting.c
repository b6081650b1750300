#include "broker/http/greeting.h"

#include "base/strv.h"

#include <stdint.h>

enum { HANDSHAKE = 22, RECORD_HEADER = 5, CLIENT_HELLO = 1, SERVER_NAME = 0, HOST_NAME = 0 };
enum { VERSION_AND_RANDOM = 34 };

/* Reading past the end empties it, and leaves `bytes` NULL for good. */
struct slice {
    const uint8_t *bytes;
    size_t left;
};

static struct slice take(struct slice *from, size_t length)
{
    if (!from->bytes || length > from->left)
        return *from = (struct slice){0};
    struct slice part = {from->bytes, length};
    *from = (struct slice){from->bytes + length, from->left - length};
    return part;
}

static size_t take_number(struct slice *from, size_t width)
{
    struct slice digits = take(from, width);
    size_t number = 0;
    for (size_t i = 0; i < digits.left; i++)
        number = number << 8 | digits.bytes[i];
    return number;
}

static struct slice take_vector(struct slice *from, size_t width)
{
    return take(from, take_number(from, width));
}

/* A second name could be the one that the server goes by, so there may be only one. */
static bool read_server_name(struct slice extension, struct buf *out)
{
    struct slice list = take_vector(&extension, 2);
    size_t kind = take_number(&list, 1);
    struct slice name = take_vector(&list, 2);
    if (out->length || kind != HOST_NAME || !name.left || list.left || extension.left ||
        memchr(name.bytes, 0, name.left))
        return false;
    buf_add(out, name.bytes, name.left);
    return true;
}

static bool read_hello(struct slice hello, struct buf *server_name)
{
    take(&hello, VERSION_AND_RANDOM);
    take_vector(&hello, 1); /* the session */
    take_vector(&hello, 2); /* ciphers */
    take_vector(&hello, 1); /* compression */
    if (!hello.left)
        return hello.bytes;
    struct slice extensions = take_vector(&hello, 2);
    while (extensions.left) {
        size_t type = take_number(&extensions, 2);
        struct slice extension = take_vector(&extensions, 2);
        if (type == SERVER_NAME && !read_server_name(extension, server_name))
            return false;
    }
    return extensions.bytes && !hello.left;
}

/* The message may be cut into any number of records. */
static enum greeting read_tls(struct slice input, struct buf *server_name)
{
    AUTO_BUF struct buf joined = {0};
    while (input.left >= RECORD_HEADER) {
        bool is_handshake = take_number(&input, 1) == HANDSHAKE;
        take(&input, 2);
        struct slice record = take_vector(&input, 2);
        if (!is_handshake || (record.bytes && !record.left))
            return GREETING_BROKEN;
        buf_add(&joined, record.bytes, record.left);
        struct slice message = {(const uint8_t *)joined.data, joined.length};
        if (joined.length && take_number(&message, 1) != CLIENT_HELLO)
            return GREETING_BROKEN;
        struct slice hello = take_vector(&message, 3);
        if (hello.bytes)
            return read_hello(hello, server_name) ? GREETING_TLS : GREETING_BROKEN;
    }
    return GREETING_PARTIAL;
}

/* By the whole first line, since Redis and others have commands named GET too. */
static enum greeting read_text(const char *bytes, size_t length)
{
    size_t size = strlen(GREETING_H2_START);
    if (length && memcmp(bytes, GREETING_H2_START, MIN(length, size)) == 0)
        return length < size ? GREETING_PARTIAL : GREETING_H2;
    while (length && (*bytes == '\r' || *bytes == '\n')) {
        bytes++;
        length--;
    }
    const char *end = memchr(bytes, '\n', length);
    if (end) {
        bool is_http = memmem(bytes, end - bytes, " HTTP/1.", strlen(" HTTP/1."));
        return is_http ? GREETING_HTTP : GREETING_OTHER;
    }
    EACH_OF (method, "GET ", "HEAD ", "POST ", "PUT ", "PATCH ", "DELETE ", "OPTIONS ", "CONNECT ",
             "TRACE ")
        if (memcmp(bytes, *method, MIN(length, strlen(*method))) == 0)
            return GREETING_PARTIAL;
    return GREETING_OTHER;
}

enum greeting greeting_read(const char *bytes, size_t length, struct buf *server_name)
{
    bool is_tls = length && bytes[0] == HANDSHAKE && (length < 2 || bytes[1] == 3);
    enum greeting greeting =
        is_tls ? read_tls((struct slice){(const uint8_t *)bytes, length}, server_name)
               : read_text(bytes, length);
    return greeting == GREETING_PARTIAL && length >= GREETING_LIMIT ? GREETING_BROKEN : greeting;
}
