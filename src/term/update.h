/*
 * The bytes that keep a picture current. Processes of different releases exchange them, so a
 * number here never changes its meaning.
 *
 * An update is a run of records: a tag, the length of the body, and the body. Every number, tags
 * and lengths too, is unsigned LEB128 of at most 32 bits. A reader skips a record whose tag it does
 * not know, ignores bits and values that it does not know, and ignores what follows the fields that
 * it knows; so a format grows by new tags and by new fields at a body's end. Text runs to the end.
 *
 *   SIZE    cols rows                  blanks the picture; first in a viewer's first update
 *   ROW     row, then row records      replaces the row; what they do not reach is blank
 *   CURSOR  col row visible shape
 *   STATUS  flags mouse_tracking scrolled history
 *   TITLE   text
 *   PALETTE (index colour)...          all that the program has set, as in palette.h
 *
 * Row records fill a row from the left, starting in the default style:
 *
 *   STYLE   fg bg underline_colour flags underline     as in cell.h, for the cells that follow
 *   ASCII   text                       a cell for each byte; a space is a blank
 *   CELL    width text                 one grapheme cluster
 *   BLANKS  count
 */
#pragma once

#include "term/palette.h"
#include "term/row.h"

enum update_tag {
    UPDATE_SIZE = 1,
    UPDATE_ROW = 2,
    UPDATE_CURSOR = 3,
    UPDATE_STATUS = 4,
    UPDATE_TITLE = 5,
    UPDATE_PALETTE = 6,
    UPDATE_STYLE = 16,
    UPDATE_ASCII = 17,
    UPDATE_CELL = 18,
    UPDATE_BLANKS = 19,
};

enum {
    UPDATE_ALTERNATE = 1 << 0,
    UPDATE_COPY_MODE = 1 << 1,
    UPDATE_SELECTING = 1 << 2,
    UPDATE_SEARCH_FAILED = 1 << 3,
    UPDATE_KEYPAD = 1 << 4,
    UPDATE_PLAIN_PASTE = 1 << 5,
};

void update_add(struct buf *out, enum update_tag tag, const void *body, size_t length);
void update_add_numbers(struct buf *out, enum update_tag tag, const uint32_t *numbers,
                        size_t count);
void update_add_palette(struct buf *out, const struct palette *palette);
/* Appends a ROW's body. `toggles` has, for each column, the style flags to invert. */
void update_describe_row(struct buf *out, int index, const struct row *row, int cols,
                         const uint16_t *toggles);
