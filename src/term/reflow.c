/* Copies the rows of each wrapped line into rows of the new width, one row at a time. */
#include "term/reflow.h"

#include <limits.h>

struct reflow_state {
    struct scrollback lines;
    struct row row; /* being filled; it will be the next of `lines` */
    int cols;
    struct position *const *marks;
    struct position moved[REFLOW_MAX_MARKS];
    size_t mark_count;
};

/* The marks in these columns of an old line now lie from the end of the row being filled. */
static void move_marks(struct reflow_state *state, int64_t line, int from, int to)
{
    for (size_t i = 0; i < state->mark_count; i++) {
        const struct position *mark = state->marks[i];
        if (mark->line == line && mark->col >= from && mark->col < to)
            state->moved[i] = (struct position){scrollback_end(&state->lines),
                                                state->row.length + mark->col - from};
    }
}

static void end_row(struct reflow_state *state, bool wrapped, uint32_t fill)
{
    state->row.wrapped = wrapped;
    state->row.fill = fill;
    scrollback_push(&state->lines, &state->row);
    row_clear(&state->row, COLOUR_DEFAULT);
}

static void reflow_row(struct reflow_state *state, const struct row *source, int64_t line)
{
    /* Programs pad lines with spaces, which would wrap into empty rows. */
    int length = source->length;
    const struct slot space = {' ', {.bg = source->fill}};
    while (!source->wrapped && length && state->row.length + length > state->cols &&
           memcmp(&source->slots[length - 1], &space, sizeof space) == 0)
        length--;

    for (int at = 0; at < length;) {
        int count = MIN(length - at, state->cols - state->row.length);
        if (count > 0 && source->slots[at + count - 1].code & SLOT_WIDE)
            count += count == 1 && !state->row.length ? 1 : -1;
        if (count <= 0) {
            end_row(state, true, COLOUR_DEFAULT);
            continue;
        }
        move_marks(state, line, at, at + count);
        row_copy(&state->row, state->row.length, source, at, count);
        at += count;
    }
    move_marks(state, line, length, INT_MAX);
}

void reflow(struct scrollback *lines, int cols, size_t max_count, size_t max_bytes,
            struct position *const *marks, size_t mark_count)
{
    struct reflow_state state = {
        .lines.first = lines->first, .cols = cols, .marks = marks, .mark_count = mark_count};
    AUTO_ROW struct row source = {0};
    for (int64_t line = lines->first, end = scrollback_end(lines); line < end; line++) {
        move_marks(&state, line, 0, INT_MAX);
        if (state.row.length || !scrollback_push_fitting(&state.lines, lines, line, cols)) {
            scrollback_read(lines, line, &source);
            reflow_row(&state, &source, line);
            if (!source.wrapped || line == end - 1)
                end_row(&state, false, source.fill);
        }
        scrollback_trim(&state.lines, max_count, max_bytes);
    }
    row_free(&state.row);
    scrollback_clear(lines);
    *lines = state.lines;
    for (size_t i = 0; i < mark_count; i++)
        *marks[i] =
            state.moved[i].line < lines->first ? (struct position){lines->first} : state.moved[i];
}
