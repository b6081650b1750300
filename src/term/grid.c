/* Erases and scrolls areas of a screen. Whole rows change places; only parts of rows are copied. */
#include "term/grid.h"

struct grid grid_make(int cols, int rows)
{
    return (struct grid){.ring = mem_alloc(rows * sizeof(struct row)), .cols = cols, .rows = rows};
}

void grid_free(struct grid *grid)
{
    for (int row = 0; row < grid->rows; row++)
        row_free(&grid->ring[row]);
    free(grid->ring);
    *grid = (struct grid){0};
}

void grid_erase(struct grid *grid, struct area area, uint32_t bg)
{
    for (int at = area.top; at < area.bottom; at++) {
        struct row *row = grid_row(grid, at);
        if (area.right < grid->cols)
            row_erase(row, area.left, area.right, bg);
        else if (area.left)
            row_erase_rest(row, area.left, bg);
        else
            row_clear(row, bg);
    }
}

static void swap(struct row *a, struct row *b)
{
    struct row kept = *a;
    *a = *b;
    *b = kept;
}

void grid_scroll(struct grid *grid, struct area area, int by, uint32_t bg)
{
    bool whole_rows = area.right - area.left == grid->cols;
    int height = area.bottom - area.top;
    if (whole_rows && height == grid->rows && by > 0) {
        grid->head = (grid->head + by) % grid->rows;
    } else {
        for (int i = 0; i < height - abs(by); i++) {
            int at = by > 0 ? area.top + i : area.bottom - 1 - i;
            struct row *target = grid_row(grid, at), *source = grid_row(grid, at + by);
            if (whole_rows)
                swap(target, source);
            else
                row_copy(target, area.left, source, area.left, area.right - area.left);
        }
    }
    if (whole_rows && area.top)
        grid_row(grid, area.top - 1)->wrapped = false;
    if (by > 0) {
        area.top = area.bottom - by;
    } else {
        grid_row(grid, area.bottom - 1)->wrapped = false;
        area.bottom = area.top - by;
    }
    grid_erase(grid, area, bg);
}

void grid_crop(struct grid *grid, int cols, int rows, int top)
{
    struct grid cropped = grid_make(cols, rows);
    for (int at = 0; at < rows && top + at < grid->rows; at++) {
        struct row *row = grid_row(&cropped, at);
        swap(row, grid_row(grid, top + at));
        row_cut(row, cols);
        row->wrapped &= cols == grid->cols;
    }
    grid_free(grid);
    *grid = cropped;
}

int grid_used_rows(const struct grid *grid)
{
    int used = grid->rows;
    while (used && !grid_row(grid, used - 1)->length && !grid_row(grid, used - 1)->fill)
        used--;
    return used;
}
