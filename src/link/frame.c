#include "link/frame.h"

#include <endian.h>

static uint32_t read_word(const char *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return le32toh(word);
}

static void add_word(struct buf *out, uint32_t word)
{
    word = htole32(word);
    buf_add(out, &word, sizeof word);
}

long frame_parse(const char *bytes, size_t length, size_t limit, struct frame *frame)
{
    if (length < FRAME_HEADER)
        return 0;
    uint32_t second = read_word(bytes + 4);
    *frame = (struct frame){.stream = read_word(bytes),
                            .type = second >> 24,
                            .payload = bytes + FRAME_HEADER,
                            .length = second & FRAME_MAX_PAYLOAD};
    if (frame->length > limit)
        return -1;
    return frame->length <= length - FRAME_HEADER ? (long)(FRAME_HEADER + frame->length) : 0;
}

void frame_add_numbers(struct buf *out, uint32_t stream, uint8_t type, const int32_t *numbers,
                       size_t count, const void *tail, size_t tail_length)
{
    tail_length = MIN(tail_length, FRAME_MAX_PAYLOAD - count * 4);
    add_word(out, stream);
    add_word(out, (uint32_t)type << 24 | (uint32_t)(count * 4 + tail_length));
    for (size_t i = 0; i < count; i++)
        add_word(out, numbers[i]);
    buf_add(out, tail, tail_length);
}

void frame_add(struct buf *out, uint32_t stream, uint8_t type, const void *payload, size_t length)
{
    frame_add_numbers(out, stream, type, NULL, 0, payload, length);
}

int32_t frame_number(const struct frame *frame, size_t index)
{
    return frame->length / 4 > index ? (int32_t)read_word(frame->payload + index * 4) : 0;
}

const char *frame_tail(const struct frame *frame, size_t numbers, size_t *length)
{
    size_t skipped = MIN(numbers * 4, frame->length);
    *length = frame->length - skipped;
    return frame->payload + skipped;
}

void frame_add_field(struct buf *fields, const char *key, const char *value)
{
    if (value)
        buf_printf(fields, "%s=%s%c", key, value, '\0');
}

const char *frame_field(const struct frame *frame, const char *key, const char *previous)
{
    const char *end = frame->payload + frame->length;
    size_t length = strlen(key);
    const char *field = previous ? previous + strlen(previous) + 1 : frame->payload;
    for (const char *nul; field < end && (nul = memchr(field, 0, end - field)); field = nul + 1)
        if (strncmp(field, key, length) == 0 && field[length] == '=')
            return field + length + 1;
    return NULL;
}
