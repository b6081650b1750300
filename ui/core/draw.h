/*
 * Drawing on a canvas. Everything is clipped to it. Any bytes may be drawn: what is not printable
 * shows as text. Without UTF-8, the symbols that the views use fall back to ASCII by themselves.
 */
#pragma once

#include "ui/core/screen.h"

struct canvas draw_part(struct canvas canvas, int col, int row, int cols, int rows);
/* Fills the canvas. Text drawn on the result keeps that role's background. */
struct canvas draw_backdrop(struct canvas canvas, enum role role);
struct canvas draw_line(struct canvas canvas, int row); /* one row of it */

/* These return the column after the text. Text that does not fit ends in an ellipsis. */
int draw_text(struct canvas canvas, int col, int row, enum role role, const char *text);
int draw_printf(struct canvas canvas, int col, int row, enum role role, const char *format, ...)
    PRINTF(5, 6);
/* A name that does not fit keeps its end, by which attempts and instances differ. */
void draw_name(struct canvas cell, int col, enum role role, const char *name);
void draw_right(struct canvas canvas, int end_col, int row, enum role role, const char *text);
void draw_repeat(struct canvas canvas, int col, int row, int count, enum role role,
                 const char *symbol);
/* Wraps at spaces and newlines. Returns the rows needed; a canvas of no rows only measures. */
int draw_paragraph(struct canvas canvas, int row, enum role role, const char *text);

/* A frame with a title, which may be NULL. Returns the inside. */
struct canvas draw_box(struct canvas canvas, const char *title, bool focused);
void draw_progress(struct canvas canvas, int percent); /* fills its first row */
const char *draw_spinner(uint64_t now_ms);
/* The first row to show so that `current` is in sight, moving from `top` as little as it can. */
int draw_scroll_to(int top, int current, int count, int rows);
