/*
 * One viewer's window on a terminal: where it has scrolled to, its copy-mode cursor, selection
 * and search, and what it was last sent. While scrolled back or in copy mode it stays on the same
 * text, whatever the program prints. Free it before its terminal.
 */
#pragma once

#include "term/term.h"

/* The numbers travel between processes of different releases: add at the end. */
enum viewport_command {
    VIEWPORT_SCROLL,    /* by `row` lines, negative for older; reaching the end follows output */
    VIEWPORT_PAGE,      /* by `row` half screens; in copy mode the cursor comes along */
    VIEWPORT_COPY_MODE, /* shows a cursor of its own */
    VIEWPORT_LEAVE,     /* drops copy mode, selection and search, and follows output */
    VIEWPORT_MOVE,      /* the cursor, by `col` and `row` */
    VIEWPORT_LINE_START,
    VIEWPORT_LINE_FIRST_WORD,
    VIEWPORT_LINE_END,
    VIEWPORT_WORD_NEXT,
    VIEWPORT_WORD_END,
    VIEWPORT_WORD_PREVIOUS,
    VIEWPORT_PARAGRAPH,   /* to the next blank line, or the previous if `row` is negative */
    VIEWPORT_SCREEN_LINE, /* to the top, middle or bottom row, for `row` -1, 0 or 1 */
    VIEWPORT_TOP,
    VIEWPORT_BOTTOM,
    VIEWPORT_SELECT, /* these three start a selection at the cursor, or drop one of that kind */
    VIEWPORT_SELECT_LINES,
    VIEWPORT_SELECT_BLOCK,
    VIEWPORT_SELECT_OTHER_END,
    VIEWPORT_SELECT_NONE,
    VIEWPORT_SEARCH, /* for `text`, backward if `row` is negative; any case if it is lower case */
    VIEWPORT_SEARCH_AGAIN, /* the other way if `row` is negative */
    /* The mouse, at `col` and `row` of the window, in or out of copy mode. */
    VIEWPORT_POINT,      /* drops the selection, and anchors the next drag */
    VIEWPORT_POINT_WORD, /* selects the word, path or URL there */
    VIEWPORT_POINT_LINE,
    VIEWPORT_DRAG, /* selects up to there; beyond the top or bottom it scrolls */
    VIEWPORT_COMMAND_COUNT,
};

struct viewport;

struct viewport *viewport_new(struct term *term);
void viewport_free(struct viewport *viewport);
void viewport_run(struct viewport *viewport, enum viewport_command command, int col, int row,
                  const char *text);
/* Appends the selected text. Wrapped rows are joined, and trailing blanks are dropped. */
void viewport_selection(const struct viewport *viewport, struct buf *out);
/* Appends what changed since the last call, for picture_apply(). False if nothing did. */
bool viewport_update(struct viewport *viewport, struct buf *out);
