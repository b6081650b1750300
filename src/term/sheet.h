/*
 * Reads history and the screen below it as one run of numbered lines. A sheet is a short-lived
 * reader: what it reads must not change while it is open.
 */
#pragma once

#include "term/grid.h"
#include "term/scrollback.h"

struct sheet {
    const struct scrollback *lines;
    const struct grid *grid; /* NULL if `lines` includes the screen */
    int cols;
    int64_t first, last;
    struct row unpacked[2];
    int64_t unpacked_line[2];
};

#define AUTO_SHEET __attribute__((cleanup(sheet_close)))

static inline bool position_before(struct position a, struct position b)
{
    return a.line < b.line || (a.line == b.line && a.col < b.col);
}

struct sheet sheet_open(const struct scrollback *lines, const struct grid *grid, int cols);
void sheet_close(struct sheet *sheet);
/* Valid until the next call. A line that the sheet does not have is empty. */
const struct row *sheet_row(struct sheet *sheet, int64_t line);
uint32_t sheet_code(struct sheet *sheet,
                    struct position pos); /* a cell's first code point, or ' ' */
/* The nearest position that is on the sheet and is no wide cell's right half. */
struct position sheet_clamp(struct sheet *sheet, struct position pos);

/*
 * These step by one character, across wraps, and return false at an end of the sheet. The position
 * after a line's last character stands for its line break.
 */
bool sheet_next(struct sheet *sheet, struct position *pos);
bool sheet_previous(struct sheet *sheet, struct position *pos);
/* The first and the last row of the wrapped line that this row is part of. */
int64_t sheet_line_start(struct sheet *sheet, int64_t line);
int64_t sheet_line_end(struct sheet *sheet, int64_t line);
