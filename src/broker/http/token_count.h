/* The tokens that a model's response reports, counted as it streams by. Pure. */
#pragma once

#include "base/buf.h"

#include <stdint.h>

enum { TOKEN_COUNTERS = 4 };

/* {0} has counted nothing. */
struct token_count {
    bool wrapped; /* Bedrock's stream, which has each event in base64 */
    struct buf overlap, wrapping;
    int64_t counters[TOKEN_COUNTERS];
};

void token_count_add(struct token_count *count, const char *bytes, size_t length);
int64_t token_count_take(struct token_count *count); /* frees it, and starts afresh */
