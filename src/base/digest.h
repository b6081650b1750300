/* SHA-256, as text. */
#pragma once

#include "base/buf.h"

struct digest {
    char hex[65];
};

struct digest digest_of(const void *bytes, size_t length);
/* Appends text, which may be NULL, so that no two sequences of texts give the same bytes. */
void digest_add_text(struct buf *input, const char *text);
