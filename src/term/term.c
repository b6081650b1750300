/*
 * A terminal's life, size and history. Only the primary screen has history, and only it is
 * reflowed; a program on the alternate screen redraws that itself.
 */
#include "term/term.h"

#include "base/text.h"
#include "term/emulator.h"
#include "term/reflow.h"

/* What history may take for each line that it is allowed, on average. */
enum { BYTES_PER_LINE = 4096 };
/* Narrowing makes more rows of the same text; this many times the limit survive until it widens. */
enum { REFLOW_SLACK = 16 };

struct term *term_new(int cols, int rows, int history_lines, const struct term_events *events,
                      void *user)
{
    struct term *term = mem_alloc(sizeof *term);
    if (events)
        term->events = *events;
    term->user = user;
    term->cols = CLAMP(cols, 1, TERM_MAX_SIZE);
    term->rows = CLAMP(rows, 1, TERM_MAX_SIZE);
    term->history_lines = MAX(history_lines, 0);
    term->primary.grid = grid_make(term->cols, term->rows);
    term->screen = &term->primary;
    vt_open(term);
    return term;
}

void term_free(struct term *term)
{
    if (!term)
        return;
    vt_close(term);
    guard_reset(&term->guard);
    grid_free(&term->primary.grid);
    grid_free(&term->alternate.grid);
    scrollback_clear(&term->history);
    hyperlink_free(&term->links);
    strv_free(&term->titles);
    free(term->title);
    free(term);
}

void term_feed(struct term *term, const char *bytes, size_t length)
{
    if (length)
        guard_feed(term, bytes, length);
}

void term_add_to_history(struct term *term, int rows)
{
    struct scrollback *history = &term->history;
    for (int row = 0; term->screen == &term->primary && row < rows; row++) {
        /* What a reflow left above the limit drains away a line at a time. */
        size_t keep =
            history->count > term->history_lines ? history->count - 1 : term->history_lines;
        scrollback_push(history, grid_row(&term->primary.grid, row));
        scrollback_trim(history, keep, term->history_lines * BYTES_PER_LINE);
    }
}

void term_extend_history(struct term *term, const struct scrollback *lines)
{
    scrollback_extend(&term->history, lines);
    scrollback_trim(&term->history, term->history_lines, term->history_lines * BYTES_PER_LINE);
}

void term_reflow(const struct term *term, struct scrollback *lines, struct position *const *marks,
                 size_t mark_count)
{
    reflow(lines, term->cols, term->history_lines * REFLOW_SLACK + 2 * (size_t)TERM_MAX_SIZE,
           term->history_lines * BYTES_PER_LINE, marks, mark_count);
}

static struct position position_of(const struct grid *grid, const struct term_cursor *cursor,
                                   int64_t top)
{
    /* In one column, the end of a full row may be that of a wide character. */
    int end = MAX(cursor->col + 1, grid_row(grid, cursor->row)->length);
    return (struct position){top + cursor->row, cursor->wrap_pending ? end : cursor->col};
}

static void place(const struct grid *grid, struct term_cursor *cursor, struct position pos,
                  int64_t top)
{
    cursor->row = CLAMP(pos.line - top, 0, grid->rows - 1);
    cursor->col = MIN(pos.col, grid->cols - 1);
    cursor->wrap_pending = pos.col >= grid->cols && grid_row(grid, cursor->row)->length == pos.col;
}

/* Moves the screen's rows into history, rewraps it all, and takes the newest rows back. */
static void resize_primary(struct term *term, struct term_cursor *cursor)
{
    struct scrollback *history = &term->history;
    struct grid *grid = &term->primary.grid;
    struct position top = {scrollback_end(history)};
    struct position at = position_of(grid, cursor, top.line);
    struct position saved = position_of(grid, &term->primary.saved, top.line);
    int used = MAX(grid_used_rows(grid), cursor->row + 1);
    bool was_full = used == grid->rows;
    int saved_below = MAX(term->primary.saved.row - (used - 1), 0);
    saved.line -= saved_below;
    for (int row = 0; row < used; row++)
        scrollback_push(history, grid_row(grid, row));
    if (term->cols != grid->cols)
        term_reflow(term, history, (struct position *[]){&top, &at, &saved}, 3);
    saved.line += saved_below;

    /* A full screen stays full, from history if need be. Any other keeps its top row. */
    int64_t first = MAX(scrollback_end(history) - term->rows, was_full ? history->first : top.line);
    first = MIN(first, at.line);
    grid_free(grid);
    *grid = grid_make(term->cols, term->rows);
    while (scrollback_end(history) > first) {
        int64_t row = scrollback_end(history) - 1 - first;
        scrollback_pop(history, grid_row(grid, MIN(row, term->rows - 1)));
    }
    scrollback_trim(history, term->history_lines * REFLOW_SLACK, SIZE_MAX);
    place(grid, cursor, at, first);
    place(grid, &term->primary.saved, saved, first);
}

void term_resize(struct term *term, int cols, int rows)
{
    cols = CLAMP(cols, 1, TERM_MAX_SIZE);
    rows = CLAMP(rows, 1, TERM_MAX_SIZE);
    if (cols == term->cols && rows == term->rows)
        return;
    term->cols = cols;
    term->rows = rows;
    struct term_screen *alternate = &term->alternate;
    if (term->screen == alternate) {
        struct term_cursor left = {.col = term->primary_col, .row = term->primary_row};
        resize_primary(term, &left);
        term->primary_col = left.col;
        term->primary_row = left.row;
        int top = MAX(term->cursor.row - (rows - 1), 0);
        struct position at = position_of(&alternate->grid, &term->cursor, 0);
        grid_crop(&alternate->grid, cols, rows, top);
        place(&alternate->grid, &term->cursor, at, top);
    } else {
        resize_primary(term, &term->cursor);
    }
    alternate->saved.col = MIN(alternate->saved.col, cols - 1);
    alternate->saved.row = MIN(alternate->saved.row, rows - 1);
    alternate->saved.wrap_pending = false;
    term->cursor.wrap_pending &= !term->modes.no_autowrap;
    term->last_open = false;
    term->layout++;
    term->history_reflows++;
    vt_resize(term);
}

void term_size(const struct term *term, int *cols, int *rows)
{
    *cols = term->cols;
    *rows = term->rows;
}

void term_set_outer_colours(struct term *term, const struct outer_colours *colours)
{
    bool changed = memcmp(colours, &term->outer, sizeof *colours) != 0;
    term->outer = *colours;
    if (changed && term->modes.scheme_reports)
        answer_scheme(term);
}

void term_set_cell_size(struct term *term, struct cell_size size)
{
    term->cell_size = size;
}

void term_recover(struct term *term)
{
    bool was_alternate = term->screen == &term->alternate;
    guard_reset(&term->guard);
    modes_reset(term);
    if (was_alternate)
        vt_move(term, term->primary_col, term->primary_row);
    mem_replace(&term->title, NULL);
    strv_free(&term->titles);
    /* The last program may have left the cursor anywhere among its text. */
    int used = grid_used_rows(&term->primary.grid);
    if (term->cursor.row < used) {
        vt_move(term, 0, used - 1);
        term_feed(term, "\r\n", 2);
    }
}

bool term_holding(const struct term *term)
{
    return term->modes.holding;
}

void term_release(struct term *term)
{
    term->modes.holding = false;
}

const struct input_modes *term_input_modes(const struct term *term)
{
    return &term->modes.input;
}

const char *term_title(const struct term *term)
{
    return text_or(term->title, "");
}

void term_capture(const struct term *term, bool history, struct buf *out)
{
    AUTO_SHEET struct sheet sheet = sheet_open(&term->history, &term->screen->grid, term->cols);
    int64_t first = history ? sheet.first : scrollback_end(&term->history);
    for (int64_t line = first; line <= sheet.last; line++) {
        const struct row *row = sheet_row(&sheet, line);
        row_add_text(row, 0, row_text_end(row), out);
        buf_add_char(out, '\n');
    }
}

void term_links(const struct term *term, struct buf *out)
{
    AUTO_SHEET struct sheet sheet = sheet_open(&term->history, &term->screen->grid, term->cols);
    hyperlink_list(&term->links, &sheet, out);
}
