#include "ui/core/screen.h"

#include "base/text.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <panel.h>
#include <wchar.h>

/* Pairs below this are 1 + role + ROLE_COUNT * backdrop; from here on, pictures. */
enum { FIRST_PICTURE_PAIR = 1 + ROLE_COUNT * (ROLE_COUNT + 1), MOST_PICTURES = 1024 };

struct screen_sheet {
    WINDOW *window;
    PANEL *panel;
    int col, row;
};

struct placement {
    struct picture *picture;
    enum picture_use use;
    int col, row, cols, rows;
    int top; /* as last painted */
};

struct screen {
    struct abilities abilities;
    const struct theme *theme;
    int cols, rows;
    struct painter *painter;
    struct screen_sheet **sheets;
    size_t sheet_count;
    struct placement *placements;
    size_t placement_count;
    struct screen_cursor cursor;
    bool drawn;         /* since the last paint */
    struct cell *cells; /* of the drawing */
    uint16_t *owners;   /* for each of those, its placement plus 1, or 0 */
};

struct screen *screen_new(struct abilities abilities, const struct theme *theme)
{
    struct screen *screen = mem_alloc(sizeof *screen);
    *screen = (struct screen){abilities, theme};
    return screen;
}

void screen_begin(struct screen *screen)
{
    while (screen->sheet_count) {
        AUTO_FREE struct screen_sheet *sheet = screen->sheets[--screen->sheet_count];
        del_panel(sheet->panel);
        delwin(sheet->window);
    }
    screen->placement_count = 0;
    screen->drawn = true;
}

void screen_free(struct screen *screen)
{
    screen_begin(screen);
    painter_free(screen->painter);
    free(screen->sheets);
    free(screen->placements);
    free(screen->cells);
    free(screen->owners);
    free(screen);
}

void screen_resize(struct screen *screen, int cols, int rows)
{
    screen_begin(screen);
    resize_term(rows, cols);
    screen->cols = cols;
    screen->rows = rows;
    screen->cells = mem_resize(screen->cells, (size_t)cols * rows, sizeof *screen->cells);
    screen->owners = mem_resize(screen->owners, (size_t)cols * rows, sizeof *screen->owners);
    painter_free(screen->painter);
    screen->painter = painter_new(screen->abilities, cols, rows);
}

bool screen_has_utf8(const struct screen *screen)
{
    return screen->abilities.utf8;
}

static void fill_pair(struct canvas canvas, int pair)
{
    cchar_t blank;
    setcchar(&blank, L" ", A_NORMAL, (short)pair, NULL);
    for (int row = 0; row < canvas.rows && canvas.cols > 0; row++)
        mvwhline_set(canvas.sheet->window, canvas.row + row, canvas.col, &blank, canvas.cols);
}

struct canvas screen_sheet(struct screen *screen, int col, int row, int cols, int rows)
{
    col = CLAMP(col, 0, screen->cols - 1);
    row = CLAMP(row, 0, screen->rows - 1);
    cols = CLAMP(cols, 1, screen->cols - col);
    rows = CLAMP(rows, 1, screen->rows - row);
    struct screen_sheet *sheet = mem_alloc(sizeof *sheet);
    *sheet = (struct screen_sheet){newwin(rows, cols, row, col), NULL, col, row};
    sheet->panel = new_panel(sheet->window);
    ARRAY_PUSH(screen->sheets, screen->sheet_count) = sheet;
    screen->cursor.visible = false;
    for (size_t i = 0; i < screen->placement_count; i++) /* only the top sheet has the cursor */
        if (screen->placements[i].use == PICTURE_FOCUSED)
            screen->placements[i].use = PICTURE_SHOWN;
    struct canvas canvas = {screen, sheet, 0, 0, cols, rows};
    fill_pair(canvas, 1 + ROLE_TEXT);
    return canvas;
}

void screen_put(struct canvas canvas, int col, int row, enum role role, const uint32_t *codes,
                int width)
{
    if (col < 0 || row < 0 || col + width > canvas.cols || row >= canvas.rows)
        return;
    wchar_t text[CCHARW_MAX + 1] = {(wchar_t)codes[0]};
    bool fits = codes[0] < 0x7f || (canvas.screen->abilities.utf8 && wcwidth(text[0]) == width);
    for (int i = 1; fits && i < CCHARW_MAX && codes[i] && wcwidth((wchar_t)codes[i]) == 0; i++)
        text[i] = (wchar_t)codes[i];
    cchar_t cell;
    setcchar(&cell, fits ? text : L"?", A_NORMAL, (short)(1 + role + ROLE_COUNT * canvas.backdrop),
             NULL);
    for (int i = 0; i < (fits ? 1 : width); i++)
        mvwadd_wch(canvas.sheet->window, canvas.row + row, canvas.col + col + i, &cell);
}

void screen_cursor(struct canvas canvas, int col, int row)
{
    canvas.screen->cursor = (struct screen_cursor){col < canvas.cols && row < canvas.rows,
                                                   canvas.sheet->col + canvas.col + col,
                                                   canvas.sheet->row + canvas.row + row};
}

void screen_picture(struct canvas canvas, struct picture *picture, enum picture_use use)
{
    struct screen *screen = canvas.screen;
    if (screen->placement_count == MOST_PICTURES || canvas.cols <= 0 || canvas.rows <= 0)
        return;
    fill_pair(canvas, FIRST_PICTURE_PAIR + (int)screen->placement_count);
    ARRAY_PUSH(screen->placements, screen->placement_count) = (struct placement){
        picture,     use,        canvas.sheet->col + canvas.col, canvas.sheet->row + canvas.row,
        canvas.cols, canvas.rows};
}

static bool is_blank_row(const struct picture *picture, int row)
{
    for (int col = 0; col < picture->cols; col++)
        if (picture->cells[(size_t)row * picture->cols + col].text[0])
            return false;
    return true;
}

int screen_picture_top(const struct picture *picture, int rows)
{
    int last = picture->rows - 1;
    while (last >= rows && last > picture->cursor_row && is_blank_row(picture, last))
        last--;
    int top = MAX(0, last + 1 - rows);
    return picture->cursor_visible ? MIN(top, picture->cursor_row) : top;
}

/* Text of any role on a highlighted row keeps its colour, and takes the rest from the row. */
static struct style style_of(const struct theme *theme, int pair)
{
    pair = MAX(pair - 1, 0);
    struct style style = theme->styles[pair % ROLE_COUNT];
    if (pair < ROLE_COUNT)
        return style;
    struct style backdrop = theme->styles[pair / ROLE_COUNT - 1];
    const struct style *text = &theme->styles[ROLE_TEXT];
    if (style.bg != text->bg)
        return style;
    if (style.fg != text->fg && style.fg != backdrop.bg && !(backdrop.flags & STYLE_REVERSE))
        backdrop.fg = style.fg;
    backdrop.flags |= style.flags & ~STYLE_FAINT;
    return backdrop;
}

static void read_row(struct screen *screen, int row)
{
    struct cell *cells = screen->cells + (size_t)row * screen->cols;
    uint16_t *owners = screen->owners + (size_t)row * screen->cols;
    memset(cells, 0, screen->cols * sizeof *cells);
    memset(owners, 0, screen->cols * sizeof *owners);
    AUTO_BUF struct buf text = {0};
    for (int col = 0; col < screen->cols; col += cells[col].width) {
        cchar_t drawn;
        wchar_t codes[CCHARW_MAX + 1] = {0};
        attr_t attributes;
        short pair = 0;
        mvwin_wch(newscr, row, col, &drawn);
        getcchar(&drawn, codes, &attributes, &pair, NULL);
        cells[col].width =
            codes[0] > 0x7f && wcwidth(codes[0]) == 2 && col + 1 < screen->cols ? 2 : 1;
        if (pair >= FIRST_PICTURE_PAIR) {
            owners[col] = pair - FIRST_PICTURE_PAIR + 1;
            continue;
        }
        cells[col].style = style_of(screen->theme, pair);
        buf_truncate(&text, 0);
        for (int i = 0; codes[0] != ' ' && codes[i]; i++)
            text_add_code(&text, codes[i]);
        memcpy(cells[col].text, buf_text(&text), MIN(text.length, sizeof cells->text - 1));
    }
}

static struct cell picture_cell(const struct screen *screen, const struct placement *place, int col,
                                int row)
{
    const struct picture *picture = place->picture;
    const struct style *styles = screen->theme->styles;
    col -= place->col;
    row += place->top - place->row;
    struct cell cell = {.width = 1};
    if (col < picture->cols && row < picture->rows)
        cell = picture->cells[(size_t)row * picture->cols + col];
    cell.style.fg = palette_apply(&picture->palette, cell.style.fg, PALETTE_FG);
    cell.style.bg = palette_apply(&picture->palette, cell.style.bg, PALETTE_BG);
    if (cell.style.underline_colour)
        cell.style.underline_colour =
            palette_apply(&picture->palette, cell.style.underline_colour, PALETTE_FG);
    if (cell.style.flags & (STYLE_SELECTED | STYLE_MATCH))
        cell.style = styles[cell.style.flags & STYLE_SELECTED ? ROLE_SELECTION : ROLE_MATCH];
    if (place->use == PICTURE_PREVIEW) {
        cell.style.fg = cell.style.fg ? cell.style.fg : styles[ROLE_TEXT].fg;
        cell.style.bg = cell.style.bg ? cell.style.bg : styles[ROLE_TEXT].bg;
    }
    return cell;
}

static void paint_row(struct screen *screen, int row, struct cell *cells)
{
    const uint16_t *owners = screen->owners + (size_t)row * screen->cols;
    for (int col = 0; col < screen->cols; col++)
        cells[col] = owners[col]
                         ? picture_cell(screen, &screen->placements[owners[col] - 1], col, row)
                         : screen->cells[(size_t)row * screen->cols + col];
    /* A border or a dialog can cut a wide character in half. */
    for (int col = 0; col < screen->cols; col++) {
        bool whole = cells[col].width == 2 && col + 1 < screen->cols && !cells[col + 1].width &&
                     owners[col] == owners[col + 1];
        if (whole)
            col++;
        else if (cells[col].width != 1)
            cells[col] = (struct cell){cells[col].style, 1};
    }
    painter_row(screen->painter, row, cells);
}

static void note_changes(struct placement *place, bool *stale, struct screen_cursor *cursor)
{
    struct picture *picture = place->picture;
    int top = screen_picture_top(picture, place->rows);
    for (int row = 0; row < place->rows; row++)
        stale[place->row + row] |=
            top != place->top || top + row >= picture->rows || picture->changed[top + row];
    place->top = top;
    if (picture->rows)
        memset(picture->changed, 0, picture->rows * sizeof *picture->changed);
    int row = picture->cursor_row - top;
    if (place->use == PICTURE_FOCUSED)
        *cursor = (struct screen_cursor){
            picture->cursor_visible && picture->cursor_col < place->cols && row >= 0 &&
                row < place->rows,
            place->col + picture->cursor_col, place->row + row, picture->cursor_shape};
}

void screen_paint(struct screen *screen, struct buf *out)
{
    AUTO_FREE bool *stale = mem_alloc(screen->rows * sizeof *stale);
    AUTO_FREE struct cell *cells = mem_resize(NULL, screen->cols, sizeof *cells);
    if (screen->drawn)
        update_panels();
    struct screen_cursor cursor = screen->cursor;
    for (size_t i = 0; i < screen->placement_count; i++)
        note_changes(&screen->placements[i], stale, &cursor);
    for (int row = 0; row < screen->rows; row++) {
        if (screen->drawn)
            read_row(screen, row);
        if (screen->drawn || stale[row])
            paint_row(screen, row, cells);
    }
    screen->drawn = false;
    painter_finish(screen->painter, screen->cursor.visible ? screen->cursor : cursor, out);
}
