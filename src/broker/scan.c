#include "broker/scan.h"

#include <ctype.h>

enum { OVERLAP = 64, SHORTEST_SECRET = 4, MOST_DIGITS = 9 };

void scan_add_secret(struct scan *scan, const char *secret)
{
    if (secret && strlen(secret) >= SHORTEST_SECRET && !strv_contains(&scan->secrets, secret))
        strv_add(&scan->secrets, secret);
}

void scan_free(struct scan *scan)
{
    strv_free(&scan->secrets);
    buf_free(&scan->held);
    buf_free(&scan->overlap);
    buf_free(&scan->frame_header);
}

void scan_mask(const struct scan *scan, char *bytes, size_t length)
{
    for (size_t i = 0; length && i < scan->secrets.count; i++) {
        const char *secret = scan->secrets.items[i];
        size_t size = strlen(secret);
        for (char *at = bytes; (at = memmem(at, bytes + length - at, secret, size)); at += size)
            memset(at, '*', size);
    }
}

static size_t partial_secret(const struct scan *scan, const struct buf *piece)
{
    size_t longest = 0;
    for (size_t i = 0; i < scan->secrets.count; i++) {
        const char *secret = scan->secrets.items[i];
        for (size_t size = MIN(strlen(secret) - 1, piece->length); size > longest; size--)
            if (memcmp(piece->data + piece->length - size, secret, size) == 0)
                longest = size;
    }
    return longest;
}

/* Streams repeat running totals, so the largest counts, and bytes may be scanned twice. */
static void count_tokens(struct scan *scan, const char *bytes, size_t length)
{
    static const struct {
        const char *key;
        int counter;
    } keys[] = {
        {"\"input_tokens\":", 0},
        {"\"prompt_tokens\":", 0},
        {"\"promptTokenCount\":", 0},
        {"\"output_tokens\":", 1},
        {"\"completion_tokens\":", 1},
        {"\"candidatesTokenCount\":", 1},
        {"\"cache_creation_input_tokens\":", 2},
        {"\"thoughtsTokenCount\":", 2},
        {"\"cache_read_input_tokens\":", 3},
    };
    const char *end = bytes + length;
    for (size_t i = 0; i < COUNT(keys); i++) {
        size_t size = strlen(keys[i].key);
        for (const char *at = bytes; (at = memmem(at, end - at, keys[i].key, size));) {
            at += size;
            at += at < end && *at == ' ';
            int64_t number = 0;
            for (int n = 0; n < MOST_DIGITS && at < end && isdigit((unsigned char)*at); n++)
                number = number * 10 + (*at++ - '0');
            scan->counters[keys[i].counter] = MAX(scan->counters[keys[i].counter], number);
        }
    }
}

void scan_body(struct scan *scan, struct buf *piece, bool last)
{
    if (scan->counting && piece->length) {
        buf_add(&scan->overlap, piece->data, piece->length);
        count_tokens(scan, scan->overlap.data, scan->overlap.length);
        buf_drop_front(&scan->overlap, scan->overlap.length - MIN(scan->overlap.length, OVERLAP));
    }
    if (scan->held.length) {
        buf_add(&scan->held, piece->data, piece->length);
        buf_free(piece);
        *piece = scan->held;
        scan->held = (struct buf){0};
    }
    scan_mask(scan, piece->data, piece->length);
    size_t tail = last ? 0 : partial_secret(scan, piece);
    if (tail) {
        buf_add(&scan->held, piece->data + piece->length - tail, tail);
        buf_truncate(piece, piece->length - tail);
    }
}

int64_t scan_take_tokens(struct scan *scan)
{
    int64_t total = 0;
    for (int i = 0; i < SCAN_COUNTERS; i++)
        total += scan->counters[i];
    memset(scan->counters, 0, sizeof scan->counters);
    buf_free(&scan->overlap);
    return total;
}

/* Sets the payload's length once the header is whole. A server's frames have no masking key. */
static void read_frame_header(struct scan *scan)
{
    enum { SHORT_LENGTH = 126, LONG_LENGTH = 127 };
    const uint8_t *header = (const uint8_t *)scan->frame_header.data;
    int code = scan->frame_header.length >= 2 ? header[1] & LONG_LENGTH : LONG_LENGTH;
    size_t size = code == LONG_LENGTH ? 10 : code == SHORT_LENGTH ? 4 : 2;
    if (scan->frame_header.length < size)
        return;
    scan->frame_left = size == 2 ? code : 0;
    for (size_t i = 2; i < size; i++)
        scan->frame_left = scan->frame_left << 8 | header[i];
    buf_truncate(&scan->frame_header, 0);
}

int64_t scan_frames(struct scan *scan, const char *bytes, size_t length, struct buf *out)
{
    int64_t tokens = 0;
    for (size_t used; length; bytes += used, length -= used) {
        used = CLAMP(scan->frame_left, 1, length);
        if (!scan->frame_left) {
            buf_add(out, bytes, used);
            buf_add(&scan->frame_header, bytes, used);
            read_frame_header(scan);
            continue;
        }
        AUTO_BUF struct buf piece = {0};
        buf_add(&piece, bytes, used);
        scan->frame_left -= used;
        scan_body(scan, &piece, !scan->frame_left);
        buf_add(out, piece.data, piece.length);
        tokens += scan->frame_left ? 0 : scan_take_tokens(scan);
    }
    return tokens;
}
