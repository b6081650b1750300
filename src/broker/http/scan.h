/* Looking through a response as it streams by: for secrets to mask, and for counts of tokens. */
#pragma once

#include "base/buf.h"
#include "base/strv.h"
#include "broker/http/token_count.h"

struct scan {
    struct strv secrets;
    struct buf held; /* the end of what came, while it could be the start of a secret */
    bool counting;
    struct token_count tokens;
    /* Of the WebSocket frame under way. */
    struct buf frame_header, frame;
    uint64_t frame_left;
    struct buf limits_notice; /* the last message about rate limits; the caller empties it */
};

void scan_add_secret(struct scan *scan, const char *secret);
void scan_free(struct scan *scan);

/* Overwrites each secret with as many asterisks, so that lengths stay true. */
void scan_mask(const struct scan *scan, char *bytes, size_t length);
/* Turns the next piece of a body into what may be passed on now. */
void scan_body(struct scan *scan, struct buf *piece, bool last);
/* The same for a server's WebSocket frames, appending to `out`. Returns the tokens of those ended.
 */
int64_t scan_frames(struct scan *scan, const char *bytes, size_t length, struct buf *out);
int64_t scan_take_tokens(struct scan *scan); /* that the response has reported; starts afresh */
