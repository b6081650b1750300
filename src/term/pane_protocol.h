/*
 * The frames on a pane's socket, RUN/panes/ID. Dashboards connect to it directly, and the server
 * is one more client. A pane process can outlive a release: both ends skip types that they do not
 * know, and no number here ever changes.
 *
 * Updates are pulled. A viewer gets one for each PANE_NEXT, so one that stops reading costs
 * nothing.
 */
#pragma once

#include "link/frame.h"

enum { PANE_LISTEN_FD = 3, PANE_HISTORY_FD = 4 };

enum pane_frame {
    /* To the pane. */
    PANE_NEXT = 1,
    PANE_RESIZE = 2,   /* columns, rows; a cell's width and height in pixels, or 0 */
    PANE_KEY = 3,      /* code, modifiers, base, keypad */
    PANE_MOUSE = 4,    /* action, button, modifiers, column, row */
    PANE_FOCUS = 5,    /* 1 or 0 */
    PANE_PASTE = 6,    /* the bytes */
    PANE_TYPE = 7,     /* bytes for the program, as they are */
    PANE_VIEWPORT = 8, /* command, column, row, text */
    PANE_COLOURS = 9,  /* its terminal's foreground, background, scheme, cursor and 16 colours */
    PANE_ASK = 10,     /* enum pane_question; the answer has the same stream id */
    PANE_ATTACH = 11,  /* with a PTY master; 1 if a new program is on it */
    PANE_DETACH = 12,  /* the program has ended: read what is left, and close the PTY */
    PANE_QUIT = 13,

    /* From the pane. */
    PANE_UPDATE = 64, /* for picture_apply() */
    PANE_ANSWER = 65,
    PANE_ALERT = 66,     /* a notification's text, or none for the bell */
    PANE_CLIPBOARD = 67, /* only to viewers that have the focus */
    PANE_RESIZED = 68,   /* as PANE_RESIZE */
};

enum pane_question { PANE_ASK_SCREEN, PANE_ASK_HISTORY, PANE_ASK_LINKS, PANE_ASK_SELECTION };
