/* Rewraps lines for another width. */
#pragma once

#include "term/scrollback.h"

enum { REFLOW_MAX_MARKS = 4 };

/*
 * Each mark moves with the text under it; one that lies after its line's text may end up beyond
 * the last column. The oldest lines go as scrollback_trim() says, and their marks with them to the
 * first line that is left.
 */
void reflow(struct scrollback *lines, int cols, size_t max_count, size_t max_bytes,
            struct position *const *marks, size_t mark_count);
