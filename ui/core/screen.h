/*
 * Puts the screen together. Views draw on ncurses windows, stacked as panels, where a cell's colour
 * pair names a theme role or a pane. The stack is read back, the panes' own cells go into the
 * places that name them, and the painter sends the difference. So panes keep their 24-bit colours
 * and whole emoji, dialogs can lie over them, and a pane's output repaints its rows without any
 * drawing.
 */
#pragma once

#include "term/picture.h"
#include "ui/core/painter.h"
#include "ui/core/theme.h"

/* A clipped rectangle to draw in, with coordinates of its own. Pass it by value. */
struct canvas {
    struct screen *screen;
    struct screen_sheet *sheet;
    int col, row, cols, rows; /* on the sheet */
    int backdrop;             /* a role whose background shows behind others, plus 1; or 0 */
};

struct screen;

struct screen *screen_new(struct abilities abilities, const struct theme *theme);
void screen_free(struct screen *screen);
void screen_resize(struct screen *screen, int cols, int rows); /* also forgets what is shown */
bool screen_has_utf8(const struct screen *screen);

/* A drawing is screen_begin(), and then a sheet for each view, from the bottom up. */
void screen_begin(struct screen *screen);
struct canvas screen_sheet(struct screen *screen, int col, int row, int cols, int rows);
/* Appends the bytes that bring the terminal up to date with the last drawing and its pictures. */
void screen_paint(struct screen *screen, struct buf *out);

/* What draw.h is built on. `codes` ends with 0: a character and its combining marks. */
void screen_put(struct canvas canvas, int col, int row, enum role role, const uint32_t *codes,
                int width);
void screen_cursor(struct canvas canvas, int col, int row);

enum picture_use { PICTURE_PREVIEW, PICTURE_SHOWN, PICTURE_FOCUSED };
/* Shows a pane there. The picture must last until the next drawing. */
void screen_picture(struct canvas canvas, struct picture *picture, enum picture_use use);
/* The first row shown, when there is room for only `rows` of them. */
int screen_picture_top(const struct picture *picture, int rows);
