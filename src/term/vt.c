/*
 * Joins libvterm's state layer to the grid. libvterm addresses the cursor, keeps the margins and
 * tab stops, and works out what each sequence scrolls or erases. It gets only short sequences that
 * are written here, and never text: its widths are stale, and it does not say when it wraps.
 *
 * `cursor.row` always equals libvterm's. The column is sent on when a sequence depends on it.
 */
#include "term/emulator.h"

#include <vterm.h>

static struct area area_of(VTermRect rect)
{
    return (struct area){rect.start_row, rect.end_row, rect.start_col, rect.end_col};
}

static int on_scroll(VTermRect rect, int upward, int leftward, void *user)
{
    struct term *term = user;
    struct grid *grid = &term->screen->grid;
    struct area area = area_of(rect);
    if (upward > 0 && area.top == 0 && area.right - area.left == term->cols && !term->deleting_rows)
        term_add_to_history(term, upward);
    if (upward)
        grid_scroll(grid, area, upward, term->cursor.pen.bg);
    for (int row = area.top; leftward && row < area.bottom; row++)
        row_shift(grid_row(grid, row), area.left, area.right, leftward, term->cursor.pen.bg);
    return 1;
}

static int on_erase(VTermRect rect, int selective UNUSED, void *user)
{
    struct term *term = user;
    /* Erasing onwards from a full row spares its last character, as in tmux. */
    if (term->cursor.wrap_pending && rect.start_row == term->cursor.row &&
        rect.start_col == term->cursor.col)
        return 1;
    struct grid *grid = &term->screen->grid;
    if (!term->sparing)
        grid_erase(grid, area_of(rect), term->cursor.pen.bg);
    for (int row = rect.start_row; term->sparing && row < rect.end_row; row++)
        row_erase_unprotected(grid_row(grid, row), rect.start_col, rect.end_col,
                              term->cursor.pen.bg);
    return 1;
}

static VTermPos write_bytes(struct term *term, const char *bytes, size_t length)
{
    VTermPos position;
    vterm_input_write(term->vterm, bytes, length);
    vterm_state_get_cursorpos(term->vterm_state, &position);
    term->vterm_col = position.col;
    term->cursor.row = position.row;
    return position;
}

static char *put_number(char *out, int number)
{
    number = CLAMP(number, 0, 9999);
    for (int unit = 1000; unit; unit /= 10) {
        if (number >= unit || unit == 1)
            *out++ = '0' + number / unit % 10;
    }
    return out;
}

static void write_csi(struct term *term, char intermediate, char final, int first, int second)
{
    char bytes[sizeof "\033[9999;9999'~"] = "\033[", *out = put_number(bytes + 2, first);
    if (second) {
        *out++ = ';';
        out = put_number(out, second);
    }
    if (intermediate)
        *out++ = intermediate;
    *out++ = final;
    write_bytes(term, bytes, out - bytes);
}

static void write_text(struct term *term, const char *text)
{
    term->cursor.col = write_bytes(term, text, strlen(text)).col;
}

static void send_column(struct term *term)
{
    if (term->vterm_col != term->cursor.col)
        write_csi(term, 0, 'G', term->cursor.col + 1, 0);
}

static void reset_state(struct term *term)
{
    term->margins = term_area(term);
    vterm_state_reset(term->vterm_state, 1);
    /* Side margins stay enabled; they are at the edges unless a program has asked for them. */
    write_text(term, "\033[?69h");
}

void vt_open(struct term *term)
{
    static const VTermStateCallbacks callbacks = {.scrollrect = on_scroll, .erase = on_erase};
    term->vterm = vterm_new(term->rows, term->cols);
    term->vterm_state = vterm_obtain_state(term->vterm);
    reset_state(term);
    vterm_state_set_callbacks(term->vterm_state, &callbacks, term);
}

void vt_close(struct term *term)
{
    vterm_free(term->vterm);
}

void vt_reset(struct term *term)
{
    term->cursor = (struct term_cursor){0};
    reset_state(term);
}

/* Starts afresh: vterm_set_size() in 0.3 leaves a table at its old height, and then overruns it. */
void vt_resize(struct term *term)
{
    struct term_cursor cursor = term->cursor;
    vt_close(term);
    vt_open(term);
    vt_set_origin(term, cursor.origin);
    vt_move(term, cursor.col, cursor.row);
    term->cursor.wrap_pending = cursor.wrap_pending;
}

/* From there nothing scrolls, which libvterm does not know. */
static bool is_beside_margins(const struct term *term)
{
    return term->cursor.col < term->margins.left || term->cursor.col >= term->margins.right;
}

void vt_index(struct term *term)
{
    term->cursor.wrap_pending = false;
    if (term->cursor.row != term->margins.bottom - 1 || !is_beside_margins(term))
        write_bytes(term, "\n", 1);
}

void vt_reverse_index(struct term *term)
{
    term->cursor.wrap_pending = false;
    if (term->cursor.row != term->margins.top || !is_beside_margins(term))
        vt_escape(term, 'M');
}

void vt_escape(struct term *term, char final)
{
    send_column(term);
    write_text(term, (const char[]){'\033', final, '\0'});
}

void vt_csi(struct term *term, char intermediate, char final, int first, int second)
{
    if (final != 'H')
        send_column(term);
    write_csi(term, intermediate, final, first, second);
    term->cursor.col = term->vterm_col;
}

void vt_move(struct term *term, int col, int row)
{
    if (term->cursor.origin) {
        col -= term->margins.left;
        row -= term->margins.top;
    }
    term->cursor.wrap_pending = false;
    vt_csi(term, 0, 'H', MAX(row, 0) + 1, MAX(col, 0) + 1);
}

void vt_set_origin(struct term *term, bool on)
{
    term->cursor.origin = on;
    term->cursor.wrap_pending = false;
    write_text(term, on ? "\033[?6h" : "\033[?6l");
}

void vt_set_margins(struct term *term, struct area margins)
{
    term->margins = margins;
    write_csi(term, 0, 'r', margins.top + 1, margins.bottom);
    write_csi(term, 0, 's', margins.left + 1, margins.right);
    term->cursor.col = term->vterm_col;
    term->cursor.wrap_pending = false;
}

void vt_clear_margins(struct term *term)
{
    struct term_cursor cursor = term->cursor;
    vt_set_margins(term, term_area(term));
    vt_move(term, cursor.col, cursor.row);
    term->cursor.wrap_pending = cursor.wrap_pending;
}
