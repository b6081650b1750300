#include "broker/http/scan.h"

enum { SHORTEST_SECRET = 4, LARGEST_NOTICE = 8192 };

void scan_add_secret(struct scan *scan, const char *secret)
{
    if (secret && strlen(secret) >= SHORTEST_SECRET && !strv_contains(&scan->secrets, secret))
        strv_add(&scan->secrets, secret);
}

void scan_free(struct scan *scan)
{
    strv_free(&scan->secrets);
    buf_free(&scan->held);
    token_count_take(&scan->tokens);
    buf_free(&scan->frame_header);
    buf_free(&scan->frame);
    buf_free(&scan->limits_notice);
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

void scan_body(struct scan *scan, struct buf *piece, bool last)
{
    if (scan->counting)
        token_count_add(&scan->tokens, piece->data, piece->length);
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
    return token_count_take(&scan->tokens);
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

static void look_for_limits(struct scan *scan, const char *bytes, size_t length)
{
    buf_add(&scan->frame, bytes, MIN(length, LARGEST_NOTICE - scan->frame.length));
    if (scan->frame_left)
        return;
    if (strstr(buf_text(&scan->frame), "\"codex.rate_limits\"")) {
        buf_truncate(&scan->limits_notice, 0);
        buf_add(&scan->limits_notice, scan->frame.data, scan->frame.length);
    }
    buf_truncate(&scan->frame, 0);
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
        look_for_limits(scan, bytes, used);
        scan_body(scan, &piece, !scan->frame_left);
        buf_add(out, piece.data, piece.length);
        tokens += scan->frame_left ? 0 : scan_take_tokens(scan);
    }
    return tokens;
}
