/* Base64, with the standard alphabet. Both functions append to `out`. */
#pragma once

#include "base/buf.h"

void base64_encode(const void *bytes, size_t length, struct buf *out);
/* Line breaks are passed over, and padding is optional. False at any other character. */
bool base64_decode(const char *text, size_t length, struct buf *out);
