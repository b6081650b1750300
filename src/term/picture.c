/*
 * Reads the records that update.h describes, trusting none of them. The picture is valid after
 * every record, so a malformed one can simply end the reading.
 */
#include "term/picture.h"

#include "base/text.h"
#include "term/term.h"
#include "term/update.h"

#include <limits.h>

enum { MAX_TITLE = 1024, MAX_CURSOR_SHAPE = 6, KNOWN_STYLES = STYLE_MATCH * 2 - 1 };

struct update_reader {
    const char *at;
    size_t left;
};

static bool read_number(struct update_reader *reader, uint32_t *number)
{
    uint64_t value = 0;
    for (int shift = 0; reader->left && shift < 32; shift += 7) {
        uint8_t byte = *reader->at++;
        reader->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *number = value;
            return value <= UINT32_MAX;
        }
    }
    return false;
}

static bool read_numbers(struct update_reader *reader, uint32_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!read_number(reader, &numbers[i]))
            return false;
    }
    return true;
}

static bool read_record(struct update_reader *reader, uint32_t *tag, struct update_reader *body)
{
    uint32_t length;
    if (!read_number(reader, tag) || !read_number(reader, &length) || length > reader->left)
        return false;
    *body = (struct update_reader){reader->at, length};
    reader->at += length;
    reader->left -= length;
    return true;
}

/* The part of a row that is still to be filled. */
struct row_writer {
    struct cell *cell;
    size_t room;
    struct style style;
};

static struct cell *put_cell(struct row_writer *writer, int width)
{
    writer->room--;
    *writer->cell = (struct cell){.style = writer->style, .width = width};
    return writer->cell++;
}

static uint32_t known_colour(uint32_t colour)
{
    return colour_is_valid(colour) ? colour : COLOUR_DEFAULT;
}

static bool apply_style(struct row_writer *writer, struct update_reader body)
{
    uint32_t field[5];
    if (!read_numbers(&body, field, COUNT(field)))
        return false;
    writer->style = (struct style){known_colour(field[0]), known_colour(field[1]),
                                   known_colour(field[2]), field[3] & KNOWN_STYLES,
                                   field[4] <= UNDERLINE_DASHED ? field[4] : UNDERLINE_SINGLE};
    return true;
}

static bool apply_ascii(struct row_writer *writer, struct update_reader body)
{
    for (size_t i = 0; i < body.left; i++) {
        if (!writer->room || body.at[i] < ' ' || body.at[i] > '~')
            return false;
        put_cell(writer, 1)->text[0] = body.at[i] == ' ' ? '\0' : body.at[i];
    }
    return true;
}

static bool apply_cell(struct row_writer *writer, struct update_reader body)
{
    uint32_t width;
    if (!read_number(&body, &width) || width < 1 || width > 2 || width > writer->room)
        return false;
    /* Not an error: the writer may know another version of Unicode. */
    bool plausible = cluster_measure(body.at, body.left) == (int)width;
    if (plausible)
        memcpy(put_cell(writer, width)->text, body.at, body.left);
    else
        memcpy(put_cell(writer, 1)->text, "\ufffd", sizeof "\ufffd");
    if (width == 2)
        put_cell(writer, plausible ? 0 : 1);
    return true;
}

static bool apply_blanks(struct row_writer *writer, struct update_reader body)
{
    uint32_t count;
    if (!read_number(&body, &count) || count > writer->room)
        return false;
    while (count--)
        put_cell(writer, 1);
    return true;
}

static void blank_rest(struct row_writer *writer)
{
    writer->style = (struct style){0};
    while (writer->room)
        put_cell(writer, 1);
}

static bool apply_row_record(struct row_writer *writer, struct update_reader *reader)
{
    uint32_t tag;
    struct update_reader body;
    if (!read_record(reader, &tag, &body))
        return false;
    switch (tag) {
    case UPDATE_STYLE:
        return apply_style(writer, body);
    case UPDATE_ASCII:
        return apply_ascii(writer, body);
    case UPDATE_CELL:
        return apply_cell(writer, body);
    case UPDATE_BLANKS:
        return apply_blanks(writer, body);
    default:
        return true;
    }
}

static bool apply_row(struct picture *picture, struct update_reader body)
{
    uint32_t row;
    if (!read_number(&body, &row) || row >= (uint32_t)picture->rows)
        return false;
    struct row_writer writer = {picture->cells + (size_t)row * picture->cols, picture->cols};
    bool valid = true;
    while (valid && body.left)
        valid = apply_row_record(&writer, &body);
    blank_rest(&writer);
    picture->changed[row] = true;
    return valid;
}

static bool apply_size(struct picture *picture, struct update_reader body, size_t *row_budget)
{
    uint32_t cols, rows;
    if (!read_number(&body, &cols) || !read_number(&body, &rows) || !cols || !rows ||
        cols > TERM_MAX_SIZE || rows > TERM_MAX_SIZE || rows > *row_budget)
        return false;
    *row_budget -= rows;
    picture->cols = cols;
    picture->rows = rows;
    picture->cursor_col = picture->cursor_row = 0;
    picture->cells = mem_resize(picture->cells, (size_t)cols * rows, sizeof *picture->cells);
    picture->changed = mem_resize(picture->changed, rows, sizeof *picture->changed);
    memset(picture->changed, true, rows * sizeof *picture->changed);
    blank_rest(&(struct row_writer){picture->cells, (size_t)cols * rows});
    return true;
}

static bool apply_cursor(struct picture *picture, struct update_reader body)
{
    uint32_t field[4];
    if (!read_numbers(&body, field, COUNT(field)) || field[0] >= (uint32_t)picture->cols ||
        field[1] >= (uint32_t)picture->rows)
        return false;
    picture->cursor_col = field[0];
    picture->cursor_row = field[1];
    picture->cursor_visible = field[2];
    picture->cursor_shape = field[3] <= MAX_CURSOR_SHAPE ? field[3] : 0;
    return true;
}

static bool apply_status(struct picture *picture, struct update_reader body)
{
    uint32_t field[4];
    if (!read_numbers(&body, field, COUNT(field)) || field[2] > field[3] || field[3] > INT_MAX / 2)
        return false;
    picture->alternate = field[0] & UPDATE_ALTERNATE;
    picture->keypad = field[0] & UPDATE_KEYPAD;
    picture->plain_paste = field[0] & UPDATE_PLAIN_PASTE;
    picture->copy_mode = field[0] & UPDATE_COPY_MODE;
    picture->selecting = field[0] & UPDATE_SELECTING;
    picture->search_failed = field[0] & UPDATE_SEARCH_FAILED;
    picture->mouse_tracking = field[1] <= TRACK_MOTION ? field[1] : TRACK_NONE;
    picture->scrolled = field[2];
    picture->history = field[3];
    return true;
}

static void apply_title(struct picture *picture, struct update_reader body)
{
    AUTO_BUF struct buf title = {0};
    text_add_safe(&title, body.at, MIN(body.left, MAX_TITLE), TEXT_ONE_LINE);
    mem_replace(&picture->title, title.length ? title.data : NULL);
}

static void apply_palette(struct picture *picture, struct update_reader body)
{
    picture->palette = (struct palette){0};
    for (uint32_t field[2]; read_numbers(&body, field, COUNT(field));)
        if (field[0] < PALETTE_SIZE && known_colour(field[1]) & COLOUR_RGB)
            picture->palette.colours[field[0]] = field[1];
    for (int row = 0; row < picture->rows; row++)
        picture->changed[row] = true;
}

bool picture_apply(struct picture *picture, const char *bytes, size_t length)
{
    struct update_reader reader = {bytes, length}, body;
    /* A size costs work for each row. Honest bytes go on to describe those rows. */
    size_t row_budget = TERM_MAX_SIZE + length;
    for (uint32_t tag; reader.left;) {
        if (!read_record(&reader, &tag, &body) ||
            (tag == UPDATE_SIZE && !apply_size(picture, body, &row_budget)) ||
            (tag == UPDATE_ROW && !apply_row(picture, body)) ||
            (tag == UPDATE_CURSOR && !apply_cursor(picture, body)) ||
            (tag == UPDATE_STATUS && !apply_status(picture, body)))
            return false;
        if (tag == UPDATE_TITLE)
            apply_title(picture, body);
        if (tag == UPDATE_PALETTE)
            apply_palette(picture, body);
    }
    return true;
}

void picture_free(struct picture *picture)
{
    free(picture->cells);
    free(picture->changed);
    free(picture->title);
    *picture = (struct picture){0};
}
