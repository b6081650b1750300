/*
 * Writes text at the cursor, and wraps it. A character is shown as soon as it starts, and is
 * written again when a later code point extends it.
 */
#include "term/emulator.h"

int glyph_left_edge(const struct term *term)
{
    return term->cursor.col >= term->margins.left ? term->margins.left : 0;
}

int glyph_right_edge(const struct term *term)
{
    return term->cursor.col < term->margins.right ? term->margins.right : term->cols;
}

static void wrap(struct term *term)
{
    if (term->margins.right - term->margins.left == term->cols) {
        struct row *row = term_cursor_row(term);
        row->wrapped = true;
        /* The column that a wide character cannot use is no part of the line. */
        if (!term->cursor.wrap_pending)
            row_cut(row, term->cursor.col);
    }
    term->cursor.col = term->margins.left;
    vt_index(term);
}

static void advance(struct term *term, int by, int edge)
{
    struct term_cursor *cursor = &term->cursor;
    cursor->wrap_pending = cursor->col + by >= edge && !term->modes.no_autowrap;
    cursor->col = MIN(cursor->col + by, edge - 1);
}

static void put_last(struct term *term)
{
    struct term_cursor *cursor = &term->cursor;
    int width = term->last.width, edge = glyph_right_edge(term);
    if (cursor->wrap_pending || (cursor->col + width > edge && cursor->col > 0)) {
        if (term->modes.no_autowrap)
            cursor->col = MAX(edge - width, 0);
        else
            wrap(term);
        edge = glyph_right_edge(term);
    }
    struct row *row = term_cursor_row(term);
    if (term->modes.insert)
        row_shift(row, cursor->col, edge, -width, cursor->pen.bg);
    row_put(row, cursor->col, &term->last, &cursor->pen);
    term->history_just_cleared = false;
    term->last_col = cursor->col;
    term->last_open = true;
    advance(term, width, edge);
}

static bool extend_last(struct term *term, int32_t code)
{
    int width = term->last.width;
    if (!term->last_open || !cluster_extend(&term->last, code))
        return false;
    struct row *row = term_cursor_row(term);
    if (term->last.width == width) {
        struct pen pen = row_slot(row, term->last_col).pen;
        row_put(row, term->last_col, &term->last, &pen);
        return true;
    }
    term->cursor.col = term->last_col;
    term->cursor.wrap_pending = false;
    if (term->modes.insert)
        row_shift(row, term->last_col, glyph_right_edge(term), 1, term->cursor.pen.bg);
    else
        row_erase(row, term->last_col, term->last_col + 1, term->cursor.pen.bg);
    put_last(term);
    return true;
}

static int32_t translate(char charset, int32_t code)
{
    static const uint16_t line_drawing[] = u" ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";
    if (charset == '0' && code >= '_' && code <= '~')
        return line_drawing[code - '_'];
    return charset == 'A' && code == '#' ? u'£' : code;
}

void glyph_print(struct term *term, int32_t code)
{
    int shift = term->single_shift ? term->single_shift : term->cursor.shift;
    term->single_shift = 0;
    if (!extend_last(term, code) &&
        cluster_start(&term->last, translate(term->cursor.charsets[shift], code)))
        put_last(term);
}

/* The same as glyph_print() for each byte, but a row at a time. */
static void print_run(struct term *term, const char *text, size_t length)
{
    struct term_cursor *cursor = &term->cursor;
    const struct pen pen = cursor->pen;
    char last = text[length - 1];
    while (length) {
        if (cursor->wrap_pending)
            wrap(term);
        int edge = glyph_right_edge(term);
        int count = MIN(length, (size_t)(edge - cursor->col));
        struct slot *slots = row_open(term_cursor_row(term), cursor->col, cursor->col + count);
        for (int i = 0; i < count; i++) {
            slots[i].code = (uint8_t)text[i];
            slots[i].pen = pen;
        }
        term->last_col = cursor->col + count - 1;
        advance(term, count, edge);
        text += count;
        length -= count;
    }
    term->last = (struct cluster){.text = {last}, .length = 1, .width = 1, .last = (uint8_t)last};
    term->last_open = true;
    term->history_just_cleared = false;
}

void glyph_print_ascii(struct term *term, const char *text, size_t length)
{
    if (term->modes.insert || term->modes.no_autowrap || term->single_shift ||
        term->cursor.charsets[term->cursor.shift]) {
        for (size_t i = 0; i < length; i++)
            glyph_print(term, (uint8_t)text[i]);
    } else {
        print_run(term, text, length);
    }
}

void glyph_repeat(struct term *term, int count)
{
    /* At most a row's worth, so that a few bytes cannot ask for much work. */
    for (count = MIN(count, term->cols); count && term->last.length; count--)
        put_last(term);
}
