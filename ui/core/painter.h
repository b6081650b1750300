/*
 * Turns rows of cells into the fewest practical bytes for the user's terminal, within what that can
 * do. It remembers what the terminal shows, so an unchanged row costs nothing.
 */
#pragma once

#include "base/buf.h"
#include "term/cell.h"
#include "ui/core/tty.h"

struct screen_cursor {
    bool visible;
    int col, row;
    int shape; /* DECSCUSR's number */
};

struct painter;

/* A new painter takes the terminal's content to be unknown. */
struct painter *painter_new(struct abilities abilities, int cols, int rows);
void painter_free(struct painter *painter);
void painter_row(struct painter *painter, int row, const struct cell *cells);
/* Appends the frame: the rows given since the last one, and the cursor. */
void painter_finish(struct painter *painter, struct screen_cursor cursor, struct buf *out);

uint32_t painter_reduce(uint32_t colour, enum colour_depth depth);
