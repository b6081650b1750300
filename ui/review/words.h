/* Comparing and searching within lines. Pure. */
#pragma once

#include "review/patch.h"

/*
 * Sets `changed` for each byte of `line` that is in a word which its counterpart lacks. Lines that
 * have little in common, or are very long, get no marks. `changed` has line->length zeroes.
 */
void words_compare(const struct patch_line *line, const struct patch_line *other, bool *changed);

/* Where `sought` next starts, from `from` on, or -1. Case counts only if it has a capital. */
int words_find(const char *text, int length, int from, const char *sought);
