#include "base/buf.h"

#include <ctype.h>
#include <stdio.h>

char *buf_reserve(struct buf *buf, size_t length)
{
    if (!buf->data || buf->capacity - buf->length <= length) {
        buf->capacity = MAX(buf->length + length + 1, MAX(buf->capacity * 2, 64));
        buf->data = mem_resize(buf->data, buf->capacity, 1);
        buf->data[buf->length] = '\0';
    }
    return buf->data + buf->length;
}

void buf_commit(struct buf *buf, size_t length)
{
    buf->length += length;
    buf->data[buf->length] = '\0';
}

void buf_add(struct buf *buf, const void *bytes, size_t length)
{
    char *room = buf_reserve(buf, length);
    if (length)
        memcpy(room, bytes, length);
    buf_commit(buf, length);
}

void buf_add_char(struct buf *buf, char byte)
{
    *buf_reserve(buf, 1) = byte;
    buf_commit(buf, 1);
}

void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    enum { FIRST_GUESS = 63 };
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(buf_reserve(buf, FIRST_GUESS), FIRST_GUESS + 1, format, args);
    if (length > FIRST_GUESS)
        vsnprintf(buf_reserve(buf, length), length + 1, format, again);
    va_end(again);
    buf_commit(buf, MAX(length, 0));
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    BUF_ADD_FORMATTED(buf, format);
}

void buf_truncate(struct buf *buf, size_t length)
{
    if (length < buf->length) {
        buf->length = length;
        buf->data[length] = '\0';
    }
}

void buf_drop_front(struct buf *buf, size_t length)
{
    length = MIN(length, buf->length);
    if (length) {
        buf->length -= length;
        memmove(buf->data, buf->data + length, buf->length + 1);
    }
}

void buf_trim_end(struct buf *buf)
{
    while (buf->length && isspace((unsigned char)buf->data[buf->length - 1]))
        buf_truncate(buf, buf->length - 1);
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *text = buf->data ? buf->data : mem_alloc(1);
    *buf = (struct buf){0};
    return text;
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}
