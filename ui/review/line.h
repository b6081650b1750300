/* How a line of a patch takes up columns. Pure. */
#pragma once

#include "review/patch.h"

/*
 * Appends how the character at `at` is shown in that column, and returns its length. Its marks stay
 * with it. *odd says whether it has to be spelt out.
 */
int line_add_character(struct buf *shown, const struct patch_line *line, int at, int col,
                       bool *odd);
/* Where a row of `cols` that starts at `start` ends: after a word if one ends near, and never at
 * `start`. */
int line_wrap(const struct patch_line *line, int start, int cols);
