/* Ranks text against what has been typed so far, for the command palette and filters. */
#pragma once

#include <stdbool.h>

enum { FUZZY_MAX_PATTERN = 64, FUZZY_MAX_TEXT = 1024 }; /* characters; the rest is not looked at */

/*
 * Whether the pattern's characters occur in the text in order. Case and the pattern's spaces do not
 * count. Starts of words and unbroken runs score higher; an empty pattern matches with a score of
 * 0. `matched` gets one flag per byte of the text, set for the best match. Both outputs may be
 * NULL.
 */
bool fuzzy_match(const char *pattern, const char *text, int *score, bool *matched);
