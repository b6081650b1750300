/* Pours the rows of each wrapped line into rows of the new width, holding only one of each. */
#include "term/reflow.h"

#include <limits.h>

struct pour {
    struct scrollback lines;
    struct row row; /* being filled; it will be the next of `lines` */
    int cols;
    struct spot *const *marks;
    struct spot moved[REFLOW_MAX_MARKS];
    size_t mark_count;
};

/* The marks in these columns of an old line now lie from the end of the row being filled. */
static void move_marks(struct pour *pour, int64_t line, int from, int to)
{
    for (size_t i = 0; i < pour->mark_count; i++) {
        const struct spot *mark = pour->marks[i];
        if (mark->line == line && mark->col >= from && mark->col < to)
            pour->moved[i] =
                (struct spot){scrollback_end(&pour->lines), pour->row.length + mark->col - from};
    }
}

static void end_row(struct pour *pour, bool wrapped, uint32_t fill)
{
    pour->row.wrapped = wrapped;
    pour->row.fill = fill;
    scrollback_push(&pour->lines, &pour->row);
    row_clear(&pour->row, COLOUR_DEFAULT);
}

static void pour_row(struct pour *pour, const struct row *source, int64_t line)
{
    /* Programs pad lines with spaces, which would wrap into empty rows. */
    int length = source->length;
    const struct slot space = {' ', {.bg = source->fill}};
    while (!source->wrapped && length && pour->row.length + length > pour->cols &&
           memcmp(&source->slots[length - 1], &space, sizeof space) == 0)
        length--;

    for (int at = 0; at < length;) {
        int count = MIN(length - at, pour->cols - pour->row.length);
        if (count > 0 && source->slots[at + count - 1].code & SLOT_WIDE)
            count += count == 1 && !pour->row.length ? 1 : -1;
        if (count <= 0) {
            end_row(pour, true, COLOUR_DEFAULT);
            continue;
        }
        move_marks(pour, line, at, at + count);
        row_copy(&pour->row, pour->row.length, source, at, count);
        at += count;
    }
    move_marks(pour, line, length, INT_MAX);
}

void reflow(struct scrollback *lines, int cols, size_t max_count, size_t max_bytes,
            struct spot *const *marks, size_t mark_count)
{
    struct pour pour = {
        .lines.first = lines->first, .cols = cols, .marks = marks, .mark_count = mark_count};
    AUTO_ROW struct row source = {0};
    for (int64_t line = lines->first, end = scrollback_end(lines); line < end; line++) {
        move_marks(&pour, line, 0, INT_MAX);
        if (pour.row.length || !scrollback_push_fitting(&pour.lines, lines, line, cols)) {
            scrollback_read(lines, line, &source);
            pour_row(&pour, &source, line);
            if (!source.wrapped || line == end - 1)
                end_row(&pour, false, source.fill);
        }
        scrollback_trim(&pour.lines, max_count, max_bytes);
    }
    row_free(&pour.row);
    scrollback_clear(lines);
    *lines = pour.lines;
    for (size_t i = 0; i < mark_count; i++)
        *marks[i] = pour.moved[i].line < lines->first ? (struct spot){lines->first} : pour.moved[i];
}
