/* A screen: a ring of rows, so that scrolling all of it moves none. Row 0 is the top. */
#pragma once

#include "term/row.h"

/* `bottom` and `right` are the first row and column outside. */
struct area {
    int top, bottom, left, right;
};

struct grid {
    struct row *ring;
    int head;
    int cols, rows;
};

static inline struct row *grid_row(const struct grid *grid, int row)
{
    int at = grid->head + row;
    return &grid->ring[at < grid->rows ? at : at - grid->rows];
}

struct grid grid_make(int cols, int rows);
void grid_free(struct grid *grid);
void grid_erase(struct grid *grid, struct area area, uint32_t bg);
/* Moves the area's content up, or down if `by` is negative, by at most its height. */
void grid_scroll(struct grid *grid, struct area area, int by, uint32_t bg);
/* Changes the size without rewrapping, and with `top` as the new first row. */
void grid_crop(struct grid *grid, int cols, int rows, int top);
int grid_used_rows(const struct grid *grid); /* up to the last that holds anything */
