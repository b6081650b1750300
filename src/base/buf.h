/* The growable string. It holds any bytes, a NUL always follows them, and {0} is an empty one. */
#pragma once

#include "base/mem.h"

#include <stdarg.h>

struct buf {
    char *data; /* NULL until something is added */
    size_t length;
    size_t capacity;
};

#define AUTO_BUF __attribute__((cleanup(buf_free)))

void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_add_char(struct buf *buf, char byte);
void buf_add_text(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF(2, 3);
void buf_vprintf(struct buf *buf, const char *format, va_list args) PRINTF(2, 0);
/* In a printf-like function: appends `format` with the arguments that follow it. */
#define BUF_ADD_FORMATTED(buf, format)  \
    do {                                \
        va_list args;                   \
        va_start(args, format);         \
        buf_vprintf(buf, format, args); \
        va_end(args);                   \
    } while (0)

/* Returns room for `length` more bytes. Fill some, then count them in with buf_commit(). */
char *buf_reserve(struct buf *buf, size_t length);
void buf_commit(struct buf *buf, size_t length);

void buf_truncate(struct buf *buf, size_t length);
void buf_drop_front(struct buf *buf, size_t length);
void buf_trim_end(struct buf *buf);          /* drops trailing white space */
const char *buf_text(const struct buf *buf); /* never NULL */
char *buf_take(struct buf *buf);             /* never NULL; the caller frees it; empties buf */
void buf_free(struct buf *buf);              /* leaves it empty and usable */
