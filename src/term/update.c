/* Writes the records that update.h describes. picture.c reads them. */
#include "term/update.h"

static void add_number(struct buf *out, uint32_t number)
{
    char *bytes = buf_reserve(out, 5);
    size_t length = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[length++] = (char)(number | 0x80);
    bytes[length++] = (char)number;
    buf_commit(out, length);
}

void update_add(struct buf *out, enum update_tag tag, const void *body, size_t length)
{
    add_number(out, tag);
    add_number(out, length);
    buf_add(out, body, length);
}

/* At most 25 numbers, so that the length takes one byte. */
void update_add_numbers(struct buf *out, enum update_tag tag, const uint32_t *numbers, size_t count)
{
    update_add(out, tag, NULL, 0);
    size_t body = out->length;
    for (size_t i = 0; i < count; i++)
        add_number(out, numbers[i]);
    out->data[body - 1] = (char)(out->length - body);
}

void update_add_palette(struct buf *out, const struct palette *palette)
{
    AUTO_BUF struct buf body = {0};
    for (int index = 0; index < PALETTE_SIZE; index++) {
        if (palette->colours[index]) {
            add_number(&body, index);
            add_number(&body, palette->colours[index]);
        }
    }
    update_add(out, UPDATE_PALETTE, body.data, body.length);
}

static struct style style_at(const struct row *row, int col, const uint16_t *toggles)
{
    struct pen pen = row_slot(row, col).pen;
    return (struct style){pen.fg, pen.bg, pen.underline_colour, pen.flags ^ toggles[col],
                          pen.underline};
}

static bool has_style(const struct row *row, int col, const uint16_t *toggles,
                      const struct style *style)
{
    struct style own = style_at(row, col, toggles);
    return memcmp(&own, style, sizeof own) == 0;
}

static void add_ascii(struct buf *out, const struct row *row, int from, int to)
{
    int text_end = MIN(to, row->length);
    if (from < text_end) {
        add_number(out, UPDATE_ASCII);
        add_number(out, text_end - from);
        char *text = buf_reserve(out, text_end - from);
        for (int col = from; col < text_end; col++)
            *text++ = (char)MAX(row->slots[col].code, ' ');
        buf_commit(out, text_end - from);
        from = text_end;
    }
    if (from < to)
        update_add_numbers(out, UPDATE_BLANKS, (uint32_t[]){to - from}, 1);
}

static int add_cell(struct buf *out, const struct row *row, int col, int cols)
{
    int width = row->slots[col].code & SLOT_WIDE ? 2 : 1;
    char body[1 + CLUSTER_SIZE] = {(char)width};
    if (col + width > cols)
        update_add_numbers(out, UPDATE_BLANKS, (uint32_t[]){1}, 1);
    else
        update_add(out, UPDATE_CELL, body, 1 + row_text(row, col, body + 1));
    return width;
}

void update_describe_row(struct buf *out, int index, const struct row *row, int cols,
                         const uint16_t *toggles)
{
    struct style style = {0};
    int end = cols;
    while (end > row->length && !row->fill && !toggles[end - 1])
        end--;
    add_number(out, index);
    for (int col = 0; col < end;) {
        if (!has_style(row, col, toggles, &style)) {
            style = style_at(row, col, toggles);
            uint32_t fields[] = {style.fg, style.bg, style.underline_colour, style.flags,
                                 style.underline};
            update_add_numbers(out, UPDATE_STYLE, fields, COUNT(fields));
        }
        int from = col;
        while (col < end && row_slot(row, col).code < 0x80 && has_style(row, col, toggles, &style))
            col++;
        if (col > from)
            add_ascii(out, row, from, col);
        else
            col += add_cell(out, row, col, cols);
    }
}
