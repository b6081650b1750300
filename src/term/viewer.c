/*
 * What a viewport shows: its selection as text, and its window as updates. A row is described only
 * if it may have changed, and sent only if its description has.
 */
#include "term/viewer.h"

#include "base/text.h"
#include "term/update.h"

#include <limits.h>

/* A selection in order, with its last cell included. */
struct extent {
    struct position from, to;
    bool block;
};

static struct extent extent_of(const struct viewport *viewport, struct sheet *sheet)
{
    struct position from = viewport->anchor, to = viewport->cursor, unused;
    if (position_before(to, from)) {
        from = viewport->cursor;
        to = viewport->anchor;
    }
    if (viewport->selection == SELECTION_BLOCK)
        return (struct extent){
            {from.line, MIN(from.col, to.col)}, {to.line, MAX(from.col, to.col)}, true};
    if (viewport->selection == SELECTION_LINES)
        return (struct extent){{sheet_line_start(sheet, from.line), 0},
                               {sheet_line_end(sheet, to.line), sheet->cols - 1}};
    if (viewport->by_tokens) {
        motion_token(sheet, from, &from, &unused);
        motion_token(sheet, to, &unused, &to);
    }
    return (struct extent){from, to};
}

/* The selected columns of one of the extent's lines, as whole cells; `to` is not included. */
static void selected_cols(const struct extent *extent, struct sheet *sheet, int64_t line, int *from,
                          int *to)
{
    const struct row *row = sheet_row(sheet, line);
    *from = extent->block || line == extent->from.line ? extent->from.col : 0;
    *to = extent->block || line == extent->to.line ? extent->to.col + 1 : sheet->cols;
    *from -= row_slot(row, *from).code == SLOT_TAIL;
    *to += row_slot(row, *to).code == SLOT_TAIL;
}

void viewport_selection(const struct viewport *viewport, struct buf *out)
{
    if (viewport->selection == SELECTION_NONE ||
        (!viewport->frozen && viewport->layout != viewport->term->layout))
        return;
    AUTO_SHEET struct sheet sheet = viewport_sheet(viewport);
    struct extent extent = extent_of(viewport, &sheet);
    size_t start = out->length;
    for (int64_t line = MAX(extent.from.line, sheet.first); line <= extent.to.line; line++) {
        int from, to;
        selected_cols(&extent, &sheet, line, &from, &to);
        const struct row *row = sheet_row(&sheet, line);
        row_add_text(row, from, MIN(to, row->length), out);
        if (row->wrapped && !extent.block && line < extent.to.line)
            continue;
        while (out->length > start && out->data[out->length - 1] == ' ')
            buf_truncate(out, out->length - 1);
        if (line < extent.to.line)
            buf_add_char(out, '\n');
    }
}

static void mark_selection(const struct viewport *viewport, struct sheet *sheet, uint16_t *marks)
{
    struct extent extent = extent_of(viewport, sheet);
    for (int row = 0; row < viewport->rows; row++) {
        int64_t line = viewport->top + row;
        int from = 0, to = 0;
        if (line >= extent.from.line && line <= extent.to.line)
            selected_cols(&extent, sheet, line, &from, &to);
        for (int col = from; col < MIN(to, viewport->cols); col++)
            marks[row * viewport->cols + col] |= STYLE_SELECTED;
    }
}

static void mark_matches(const struct viewport *viewport, struct sheet *sheet, uint16_t *marks)
{
    /* A match may start above the window. */
    struct position pos = {viewport->top, 0}, last, marked_to = {INT64_MIN};
    for (size_t i = 1; i < viewport->needle.count; i++)
        sheet_previous(sheet, &pos);
    do {
        if (motion_match(sheet, &viewport->needle, pos, &last))
            marked_to = last;
        if (pos.line >= viewport->top && pos.col < viewport->cols &&
            !position_before(marked_to, pos))
            marks[(pos.line - viewport->top) * viewport->cols + pos.col] |= STYLE_MATCH;
    } while (sheet_next(sheet, &pos) && pos.line < viewport->top + viewport->rows);
}

/* The flags to invert in each cell of the window, or NULL if there are none. */
static uint16_t *make_marks(const struct viewport *viewport, struct sheet *sheet)
{
    bool reverse = viewport->term->modes.reverse_video && !viewport->frozen;
    if (viewport->selection == SELECTION_NONE && !viewport->needle.count && !reverse)
        return NULL;
    size_t count = (size_t)viewport->cols * viewport->rows;
    uint16_t *marks = mem_alloc(count * sizeof *marks);
    for (size_t i = 0; reverse && i < count; i++)
        marks[i] = STYLE_REVERSE;
    if (viewport->selection != SELECTION_NONE)
        mark_selection(viewport, sheet, marks);
    if (viewport->needle.count)
        mark_matches(viewport, sheet, marks);
    return marks;
}

static uint64_t stamp_of(struct term *term, int index)
{
    struct row *row = grid_row(&term->screen->grid, index);
    if (!row->stamp)
        row->stamp = ++term->stamps;
    return row->stamp;
}

static void send_rows(struct viewport *viewport, struct buf *out)
{
    static const uint16_t no_marks[TERM_MAX_SIZE];
    AUTO_SHEET struct sheet sheet = viewport_sheet(viewport);
    AUTO_FREE uint16_t *marks = make_marks(viewport, &sheet);
    AUTO_BUF struct buf body = {0};
    for (int row = 0; row < viewport->rows; row++) {
        struct sent_row *sent = &viewport->sent.row[row];
        uint64_t stamp = marks || viewport->frozen ? 0 : stamp_of(viewport->term, row);
        if (stamp && stamp == sent->stamp)
            continue;
        buf_truncate(&body, 0);
        update_describe_row(&body, row, sheet_row(&sheet, viewport->top + row), viewport->cols,
                            marks ? marks + (size_t)row * viewport->cols : no_marks);
        uint64_t hash = text_hash(body.data, body.length);
        if (hash != sent->hash)
            update_add(out, UPDATE_ROW, body.data, body.length);
        *sent = (struct sent_row){stamp, hash};
    }
}

static bool send_size(struct viewport *viewport, struct buf *out)
{
    if (viewport->sent.cols == viewport->cols && viewport->sent.rows == viewport->rows)
        return false;
    viewport->sent.cols = viewport->cols;
    viewport->sent.rows = viewport->rows;
    free(viewport->sent.row);
    viewport->sent.row = mem_alloc(viewport->rows * sizeof *viewport->sent.row);
    update_add_numbers(out, UPDATE_SIZE, (uint32_t[]){viewport->cols, viewport->rows}, 2);
    return true;
}

static void send_fields(struct buf *out, enum update_tag tag, const uint32_t fields[4],
                        uint32_t sent[4], bool always)
{
    if (always || memcmp(fields, sent, 4 * sizeof *fields) != 0)
        update_add_numbers(out, tag, fields, 4);
    memcpy(sent, fields, 4 * sizeof *fields);
}

static void send_cursor(struct viewport *viewport, struct buf *out, bool always)
{
    const struct term *term = viewport->term;
    uint32_t fields[] = {term->cursor.col, term->cursor.row, !term->modes.cursor_hidden,
                         term->modes.cursor_shape};
    if (viewport->frozen) {
        fields[0] = viewport->copy_mode ? viewport->cursor.col : 0;
        fields[1] = viewport->copy_mode ? viewport->cursor.line - viewport->top : 0;
        fields[2] = viewport->copy_mode;
        fields[3] = 0;
    }
    send_fields(out, UPDATE_CURSOR, fields, viewport->sent.cursor, always);
}

static void send_status(struct viewport *viewport, struct buf *out, bool always)
{
    const struct term *term = viewport->term;
    uint32_t flags = (term->screen == &term->alternate ? UPDATE_ALTERNATE : 0) |
                     (term->modes.input.application_keypad ? UPDATE_KEYPAD : 0) |
                     (term->modes.input.bracketed_paste ? 0 : UPDATE_PLAIN_PASTE) |
                     (viewport->copy_mode ? UPDATE_COPY_MODE : 0) |
                     (viewport->selection != SELECTION_NONE ? UPDATE_SELECTING : 0) |
                     (viewport->search_failed ? UPDATE_SEARCH_FAILED : 0);
    int64_t scrolled = viewport_scrolled(viewport);
    int64_t above = viewport->top - (viewport->frozen ? viewport->copy.first : term->history.first);
    uint32_t fields[] = {flags, term->modes.input.mouse_tracking, MIN(scrolled, INT_MAX / 2),
                         MIN(scrolled + above, INT_MAX / 2)};
    send_fields(out, UPDATE_STATUS, fields, viewport->sent.status, always);
}

bool viewport_update(struct viewport *viewport, struct buf *out)
{
    size_t start = out->length;
    viewport_sync(viewport);
    bool fresh = send_size(viewport, out);
    if (fresh || !viewport->frozen || !viewport->sent.current)
        send_rows(viewport, out);
    viewport->sent.current = true;
    send_cursor(viewport, out, fresh);
    send_status(viewport, out, fresh);
    const struct palette *palette = &viewport->term->modes.palette;
    if (memcmp(palette, &viewport->sent.palette, sizeof *palette) != 0) {
        viewport->sent.palette = *palette;
        update_add_palette(out, palette);
    }
    const char *title = term_title(viewport->term);
    if (!text_equal(title, viewport->sent.title)) {
        mem_replace(&viewport->sent.title, title);
        update_add(out, UPDATE_TITLE, title, strlen(title));
    }
    return out->length > start;
}
