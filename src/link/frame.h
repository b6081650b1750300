/*
 * Frames: an 8-byte header and a payload. The header is a 32-bit stream id, a 24-bit length and a
 * type, little-endian. The link, relayed commands and pane sockets all use them. Needs only libc.
 */
#pragma once

#include "base/buf.h"

#include <stdint.h>

enum { FRAME_HEADER = 8, FRAME_MAX_PAYLOAD = 0xffffff };

struct frame {
    uint32_t stream;
    uint8_t type;
    const char *payload; /* points into the parsed bytes */
    size_t length;
};

/* Returns the frame's whole size, 0 if more bytes are needed, or -1 if it is over `limit`. */
long frame_parse(const char *bytes, size_t length, size_t limit, struct frame *frame);
void frame_add(struct buf *out, uint32_t stream, uint8_t type, const void *payload, size_t length);

/* A payload of 32-bit numbers, perhaps with bytes after them. A missing number reads as 0. */
void frame_add_numbers(struct buf *out, uint32_t stream, uint8_t type, const int32_t *numbers,
                       size_t count, const void *tail, size_t tail_length);
int32_t frame_number(const struct frame *frame, size_t index);
const char *frame_tail(const struct frame *frame, size_t numbers, size_t *length);
#define FRAME_NUMBERS(...) (const int32_t[]){__VA_ARGS__}, COUNT(((const int32_t[]){__VA_ARGS__}))

/* A payload of fields, each "key=value" and a NUL. A key may repeat. */
void frame_add_field(struct buf *fields, const char *key, const char *value); /* skips NULL */
/* The next value of `key` after `previous`, or the first for NULL. NULL if there is none. */
const char *frame_field(const struct frame *frame, const char *key, const char *previous);
