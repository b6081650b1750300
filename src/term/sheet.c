/* Unpacks lines on demand. It keeps two, so that stepping to and fro over a wrap costs nothing. */
#include "term/sheet.h"

#include <limits.h>

struct sheet sheet_open(const struct scrollback *lines, const struct grid *grid, int cols)
{
    return (struct sheet){
        .lines = lines,
        .grid = grid,
        .cols = cols,
        .first = lines->first,
        .last = scrollback_end(lines) + (grid ? grid->rows : 0) - 1,
        .unpacked_line = {INT64_MIN, INT64_MIN},
    };
}

void sheet_close(struct sheet *sheet)
{
    row_free(&sheet->unpacked[0]);
    row_free(&sheet->unpacked[1]);
}

const struct row *sheet_row(struct sheet *sheet, int64_t line)
{
    static const struct row empty;
    if (line < sheet->first || line > sheet->last)
        return &empty;
    if (sheet->grid && line >= scrollback_end(sheet->lines))
        return grid_row(sheet->grid, line - scrollback_end(sheet->lines));
    int index = line & 1;
    if (sheet->unpacked_line[index] != line) {
        scrollback_read(sheet->lines, line, &sheet->unpacked[index]);
        sheet->unpacked_line[index] = line;
    }
    return &sheet->unpacked[index];
}

uint32_t sheet_code(struct sheet *sheet, struct spot spot)
{
    uint32_t code = row_slot(sheet_row(sheet, spot.line), spot.col).code & SLOT_CODE;
    return code ? code : ' ';
}

static struct spot left_half(struct sheet *sheet, struct spot spot)
{
    spot.col -= row_slot(sheet_row(sheet, spot.line), spot.col).code == SLOT_TAIL;
    return spot;
}

struct spot sheet_clamp(struct sheet *sheet, struct spot spot)
{
    spot.line = CLAMP(spot.line, sheet->first, sheet->last);
    spot.col = CLAMP(spot.col, 0, sheet->cols - 1);
    return left_half(sheet, spot);
}

static int last_col(const struct row *row)
{
    return row->wrapped ? MAX(row->length - 1, 0) : row->length;
}

bool sheet_next(struct sheet *sheet, struct spot *spot)
{
    const struct row *row = sheet_row(sheet, spot->line);
    int col = spot->col + (row_slot(row, spot->col).code & SLOT_WIDE ? 2 : 1);
    if (col <= last_col(row))
        spot->col = col;
    else if (spot->line < sheet->last)
        *spot = (struct spot){spot->line + 1, 0};
    else
        return false;
    return true;
}

bool sheet_previous(struct sheet *sheet, struct spot *spot)
{
    if (spot->col == 0 && spot->line <= sheet->first)
        return false;
    if (spot->col == 0)
        *spot = (struct spot){spot->line - 1, INT_MAX};
    int last = last_col(sheet_row(sheet, spot->line));
    *spot = left_half(sheet, (struct spot){spot->line, MIN(spot->col - 1, last)});
    return true;
}

int64_t sheet_line_start(struct sheet *sheet, int64_t line)
{
    while (sheet_row(sheet, line - 1)->wrapped)
        line--;
    return line;
}

int64_t sheet_line_end(struct sheet *sheet, int64_t line)
{
    while (line < sheet->last && sheet_row(sheet, line)->wrapped)
        line++;
    return line;
}
