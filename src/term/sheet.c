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

uint32_t sheet_code(struct sheet *sheet, struct position pos)
{
    uint32_t code = row_slot(sheet_row(sheet, pos.line), pos.col).code & SLOT_CODE;
    return code ? code : ' ';
}

static struct position left_half(struct sheet *sheet, struct position pos)
{
    pos.col -= row_slot(sheet_row(sheet, pos.line), pos.col).code == SLOT_TAIL;
    return pos;
}

struct position sheet_clamp(struct sheet *sheet, struct position pos)
{
    pos.line = CLAMP(pos.line, sheet->first, sheet->last);
    pos.col = CLAMP(pos.col, 0, sheet->cols - 1);
    return left_half(sheet, pos);
}

static int last_col(const struct row *row)
{
    return row->wrapped ? MAX(row->length - 1, 0) : row->length;
}

bool sheet_next(struct sheet *sheet, struct position *pos)
{
    const struct row *row = sheet_row(sheet, pos->line);
    int col = pos->col + (row_slot(row, pos->col).code & SLOT_WIDE ? 2 : 1);
    if (col <= last_col(row))
        pos->col = col;
    else if (pos->line < sheet->last)
        *pos = (struct position){pos->line + 1, 0};
    else
        return false;
    return true;
}

bool sheet_previous(struct sheet *sheet, struct position *pos)
{
    if (pos->col == 0 && pos->line <= sheet->first)
        return false;
    if (pos->col == 0)
        *pos = (struct position){pos->line - 1, INT_MAX};
    int last = last_col(sheet_row(sheet, pos->line));
    *pos = left_half(sheet, (struct position){pos->line, MIN(pos->col - 1, last)});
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
