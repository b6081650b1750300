/* Scrolling, copy mode and selection. After every command all positions are on the sheet. */
#include "term/viewport.h"

#include "base/text.h"
#include "term/viewer.h"

/* Arguments come from another process; within this, no sum or product of them overflows. */
enum { MAX_DISTANCE = 1 << 30 };

struct viewport *viewport_new(struct term *term)
{
    struct viewport *viewport = mem_alloc(sizeof *viewport);
    viewport->term = term;
    viewport_sync(viewport);
    return viewport;
}

void viewport_free(struct viewport *viewport)
{
    if (!viewport)
        return;
    scrollback_clear(&viewport->copy);
    motion_set_needle(&viewport->needle, "");
    free(viewport->sent.row);
    free(viewport->sent.title);
    free(viewport);
}

struct sheet viewport_sheet(const struct viewport *viewport)
{
    const struct term *term = viewport->term;
    return viewport->frozen ? sheet_open(&viewport->copy, NULL, viewport->cols)
                            : sheet_open(&term->history, &term->screen->grid, term->cols);
}

static int64_t live_top(const struct viewport *viewport)
{
    return scrollback_end(&viewport->term->history);
}

static int64_t lowest_top(const struct viewport *viewport)
{
    return MAX(scrollback_end(&viewport->copy) - viewport->rows, viewport->copy.first);
}

/* Takes a new copy, also if it has one. */
static void freeze(struct viewport *viewport)
{
    const struct term *term = viewport->term;
    scrollback_clear(&viewport->copy);
    viewport->copy = scrollback_share(&term->history);
    for (int row = 0; row < term->rows; row++)
        scrollback_push(&viewport->copy, grid_row(&term->screen->grid, row));
    viewport->frozen = true;
    viewport->renumbered = false;
    viewport->top = CLAMP(viewport->top, viewport->copy.first, lowest_top(viewport));
}

static void thaw(struct viewport *viewport)
{
    scrollback_clear(&viewport->copy);
    if (viewport->renumbered)
        viewport->selection = SELECTION_NONE;
    viewport->frozen = viewport->renumbered = false;
    viewport->top = live_top(viewport);
}

static void keep_cursor_in_window(struct viewport *viewport)
{
    AUTO_SHEET struct sheet sheet = viewport_sheet(viewport);
    struct position *cursor = &viewport->cursor;
    if (viewport->copy_mode)
        cursor->line = CLAMP(cursor->line, viewport->top, viewport->top + viewport->rows - 1);
    *cursor = sheet_clamp(&sheet, *cursor);
    viewport->anchor = sheet_clamp(&sheet, viewport->anchor);
}

static void show_cursor(struct viewport *viewport)
{
    int64_t line = viewport->cursor.line;
    viewport->top = CLAMP(viewport->top, line - viewport->rows + 1, line);
}

static void resize_copy(struct viewport *viewport)
{
    const struct term *term = viewport->term;
    struct position top = {viewport->top};
    if (term->cols != viewport->cols) {
        term_reflow(term, &viewport->copy,
                    (struct position *[]){&top, &viewport->cursor, &viewport->anchor}, 3);
        viewport->renumbered = true;
    }
    viewport->cols = term->cols;
    viewport->rows = term->rows;
    viewport->top = MIN(top.line, lowest_top(viewport));
    if (viewport->copy_mode)
        show_cursor(viewport);
    keep_cursor_in_window(viewport);
    viewport->wanted_col = viewport->cursor.col;
    viewport->sent.current = false;
    if (!viewport->copy_mode && viewport_scrolled(viewport) == 0)
        thaw(viewport);
}

void viewport_sync(struct viewport *viewport)
{
    const struct term *term = viewport->term;
    if (!viewport->frozen) {
        viewport->cols = term->cols;
        viewport->rows = term->rows;
        viewport->top = live_top(viewport);
        if (viewport->layout != term->layout)
            viewport->selection = SELECTION_NONE;
    } else if (viewport->cols != term->cols || viewport->rows != term->rows) {
        resize_copy(viewport);
    }
    viewport->layout = term->layout;
}

int64_t viewport_scrolled(const struct viewport *viewport)
{
    if (!viewport->frozen)
        return 0;
    int64_t bottom = lowest_top(viewport);
    return (viewport->renumbered ? bottom : MAX(bottom, live_top(viewport))) - viewport->top;
}

/*
 * Going past the copy's end leads on to what was printed since. That would change what a selection
 * holds, or lose the place if a reflow has changed the numbers.
 */
static void catch_up(struct viewport *viewport)
{
    if (viewport->selection == SELECTION_NONE && !viewport->renumbered)
        freeze(viewport);
}

static void scroll_by(struct viewport *viewport, int64_t lines)
{
    if (!viewport->frozen && lines >= 0)
        return;
    int64_t top = viewport->top + lines;
    if (!viewport->frozen)
        freeze(viewport);
    else if (lines > 0 && top >= lowest_top(viewport))
        catch_up(viewport);
    viewport->top = CLAMP(top, viewport->copy.first, lowest_top(viewport));
    if (!viewport->copy_mode && viewport->top == lowest_top(viewport))
        thaw(viewport);
}

static void enter_copy_mode(struct viewport *viewport)
{
    const struct term *term = viewport->term;
    if (viewport->copy_mode)
        return;
    if (!viewport->frozen)
        freeze(viewport);
    viewport->copy_mode = true;
    if (viewport->selection == SELECTION_NONE)
        viewport->cursor =
            (struct position){lowest_top(viewport) + term->cursor.row, term->cursor.col};
    keep_cursor_in_window(viewport);
    viewport->wanted_col = viewport->cursor.col;
}

static void leave(struct viewport *viewport)
{
    viewport->copy_mode = false;
    viewport->selection = SELECTION_NONE;
    motion_set_needle(&viewport->needle, "");
    thaw(viewport);
}

static void search(struct viewport *viewport, struct sheet *sheet, bool backward)
{
    struct position *cursor = &viewport->cursor;
    if (!viewport->needle.count)
        return;
    viewport->search_failed = !motion_search(sheet, &viewport->needle, backward, cursor);
    if (cursor->line < viewport->top || cursor->line >= viewport->top + viewport->rows)
        viewport->top =
            CLAMP(cursor->line - viewport->rows / 2, sheet->first, lowest_top(viewport));
}

static struct position step(struct viewport *viewport, struct sheet *sheet, int cols, int rows)
{
    struct position pos = viewport->cursor;
    if (rows)
        pos = sheet_clamp(sheet, (struct position){pos.line + rows, viewport->wanted_col});
    for (int left = MIN(abs(cols), sheet->cols); left; left--) {
        const struct row *row = sheet_row(sheet, pos.line);
        int width = row_slot(row, pos.col).code & SLOT_WIDE ? 2 : 1;
        if (cols > 0 && row->wrapped && pos.col + width >= row->length)
            sheet_next(sheet, &pos);
        else if (cols < 0 && pos.col == 0 && sheet_row(sheet, pos.line - 1)->wrapped)
            sheet_previous(sheet, &pos);
        else
            pos =
                sheet_clamp(sheet, (struct position){pos.line, pos.col + (cols > 0 ? width : -1)});
    }
    return pos;
}

static struct position last_text(struct sheet *sheet)
{
    int64_t line = sheet->last;
    while (line > sheet->first && !row_text_end(sheet_row(sheet, line)))
        line--;
    return (struct position){line, 0};
}

static struct position destination(struct viewport *viewport, struct sheet *sheet,
                                   enum viewport_command command, int col, int row)
{
    struct position from = viewport->cursor;
    switch (command) {
    case VIEWPORT_MOVE:
        return step(viewport, sheet, col, row);
    case VIEWPORT_LINE_START:
        return (struct position){sheet_line_start(sheet, from.line), 0};
    case VIEWPORT_LINE_FIRST_WORD:
        return motion_first_word(sheet, from);
    case VIEWPORT_LINE_END:
        return motion_line_end(sheet, from);
    case VIEWPORT_WORD_NEXT:
        return motion_word_next(sheet, from);
    case VIEWPORT_WORD_END:
        return motion_word_end(sheet, from);
    case VIEWPORT_WORD_PREVIOUS:
        return motion_word_previous(sheet, from);
    case VIEWPORT_PARAGRAPH:
        return motion_paragraph(sheet, from, row < 0);
    case VIEWPORT_SCREEN_LINE:
        return (struct position){viewport->top + (CLAMP(row, -1, 1) + 1) * (viewport->rows - 1) / 2,
                                 0};
    case VIEWPORT_TOP:
        return (struct position){sheet->first, 0};
    case VIEWPORT_BOTTOM:
        viewport->top = lowest_top(viewport);
        return last_text(sheet);
    case VIEWPORT_SELECT_OTHER_END: {
        struct position other = viewport->selection == SELECTION_NONE ? from : viewport->anchor;
        viewport->anchor = from;
        return other;
    }
    case VIEWPORT_SEARCH:
    case VIEWPORT_SEARCH_AGAIN:
        search(viewport, sheet,
               viewport->search_backward != (row < 0 && command != VIEWPORT_SEARCH));
        return viewport->cursor;
    default:
        return from;
    }
}

static void move(struct viewport *viewport, enum viewport_command command, int col, int row)
{
    enter_copy_mode(viewport);
    if (command == VIEWPORT_BOTTOM ||
        (command == VIEWPORT_MOVE &&
         viewport->cursor.line + row >= scrollback_end(&viewport->copy)))
        catch_up(viewport);
    AUTO_SHEET struct sheet sheet = viewport_sheet(viewport);
    viewport->cursor = sheet_clamp(&sheet, viewport->cursor);
    viewport->cursor = sheet_clamp(&sheet, destination(viewport, &sheet, command, col, row));
    if (command != VIEWPORT_MOVE || col)
        viewport->wanted_col = viewport->cursor.col;
    show_cursor(viewport);
}

static void page(struct viewport *viewport, int halves)
{
    int64_t lines = (int64_t)halves * MAX(viewport->rows, 2) / 2;
    scroll_by(viewport, lines);
    if (viewport->copy_mode)
        viewport->cursor = (struct position){viewport->cursor.line + lines, viewport->wanted_col};
}

static void toggle_selection(struct viewport *viewport, enum selection kind)
{
    enter_copy_mode(viewport);
    if (viewport->selection == SELECTION_NONE)
        viewport->anchor = viewport->cursor;
    viewport->selection = viewport->selection == kind ? SELECTION_NONE : kind;
    viewport->by_tokens = false;
}

static void point(struct viewport *viewport, enum viewport_command command, int col, int row)
{
    AUTO_SHEET struct sheet sheet = viewport_sheet(viewport);
    struct position pos = {viewport->top + CLAMP(row, 0, viewport->rows - 1), col};
    viewport->cursor = sheet_clamp(&sheet, pos);
    viewport->wanted_col = viewport->cursor.col;
    if (command == VIEWPORT_DRAG)
        return;
    viewport->anchor = viewport->cursor;
    viewport->by_tokens = command == VIEWPORT_POINT_WORD;
    viewport->selection = command == VIEWPORT_POINT        ? SELECTION_NONE
                          : command == VIEWPORT_POINT_WORD ? SELECTION_TEXT
                                                           : SELECTION_LINES;
}

static void drag(struct viewport *viewport, int col, int row)
{
    if (viewport->selection == SELECTION_NONE)
        viewport->selection = SELECTION_TEXT;
    scroll_by(viewport, row - CLAMP(row, 0, viewport->rows - 1));
    point(viewport, VIEWPORT_DRAG, col, row);
}

void viewport_run(struct viewport *viewport, enum viewport_command command, int col, int row,
                  const char *text)
{
    if ((unsigned)command >= VIEWPORT_COMMAND_COUNT)
        return;
    col = CLAMP(col, -MAX_DISTANCE, MAX_DISTANCE);
    row = CLAMP(row, -MAX_DISTANCE, MAX_DISTANCE);
    viewport_sync(viewport);
    viewport->sent.current = viewport->search_failed = false;
    switch (command) {
    case VIEWPORT_SCROLL:
        scroll_by(viewport, row);
        break;
    case VIEWPORT_PAGE:
        page(viewport, row);
        break;
    case VIEWPORT_COPY_MODE:
        enter_copy_mode(viewport);
        break;
    case VIEWPORT_LEAVE:
        leave(viewport);
        break;
    case VIEWPORT_SELECT:
    case VIEWPORT_SELECT_LINES:
    case VIEWPORT_SELECT_BLOCK:
        toggle_selection(viewport, SELECTION_TEXT + (command - VIEWPORT_SELECT));
        break;
    case VIEWPORT_SELECT_NONE:
        viewport->selection = SELECTION_NONE;
        break;
    case VIEWPORT_SEARCH:
        motion_set_needle(&viewport->needle, text_or(text, ""));
        viewport->search_backward = row < 0;
        move(viewport, command, col, row);
        break;
    case VIEWPORT_POINT:
    case VIEWPORT_POINT_WORD:
    case VIEWPORT_POINT_LINE:
        point(viewport, command, col, row);
        break;
    case VIEWPORT_DRAG:
        drag(viewport, col, row);
        break;
    default:
        move(viewport, command, col, row);
        break;
    }
    keep_cursor_in_window(viewport);
}
