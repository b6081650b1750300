/*
 * A viewer's copy of a pane's window, kept current by viewport_update()'s bytes. Those come from
 * the process that parses hostile output, so they are checked like that output: a picture only
 * ever holds printable clusters of plausible width, and positions inside its size.
 */
#pragma once

#include "term/palette.h"

#include <stdbool.h>
#include <stddef.h>

struct picture {
    int cols, rows;
    struct cell *cells; /* row by row */
    bool *changed;      /* per row; set by picture_apply(), cleared by whoever paints */
    int cursor_col, cursor_row;
    bool cursor_visible;
    int cursor_shape;   /* DECSCUSR's number; 0 unless the program chose one */
    int mouse_tracking; /* enum mouse_tracking */
    bool alternate;     /* the alternate screen is in use */
    bool keypad;        /* the program wants the application keypad */
    bool plain_paste;   /* the program cannot tell a paste from typing */
    bool copy_mode;
    bool selecting;
    bool search_failed;
    int scrolled;           /* rows above the live screen */
    int history;            /* rows of history */
    char *title;            /* one safe line, or NULL */
    struct palette palette; /* what the program has set */
};

/* {0} is an empty picture. False for malformed bytes, after which it is still safe to paint. */
bool picture_apply(struct picture *picture, const char *bytes, size_t length);
void picture_free(struct picture *picture);
