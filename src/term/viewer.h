/*
 * The inside of a viewport: viewport.c runs its commands, and viewer.c says what it shows.
 *
 * A viewport follows the terminal, or is frozen: it then reads a copy of history and the screen,
 * with the same line numbers, which no output can overwrite, clear or push out. It is frozen
 * exactly while it is scrolled back or in copy mode.
 */
#pragma once

#include "term/emulator.h"
#include "term/motion.h"
#include "term/viewport.h"

enum selection { SELECTION_NONE, SELECTION_TEXT, SELECTION_LINES, SELECTION_BLOCK };

/* What a picture holds of one row. */
struct sent_row {
    uint64_t stamp; /* of the screen row that it shows unadorned, or 0 */
    uint64_t hash;
};

struct viewport {
    struct term *term;
    int cols, rows; /* the terminal's, when the positions below were last brought up to date */
    uint64_t layout;

    bool frozen;
    struct scrollback copy;
    bool renumbered; /* the copy was reflowed, so its numbers are no longer the terminal's */
    int64_t top;     /* the line in the window's first row */

    bool copy_mode;
    struct position cursor, anchor; /* the selection's ends, both included */
    int wanted_col;                 /* where moving up and down tries to stay */
    enum selection selection;
    bool by_tokens; /* a drag extends the selection by whole words */
    struct needle needle;
    bool search_backward, search_failed;

    struct {
        int cols, rows;
        struct sent_row *row;
        bool current; /* no command has run since */
        uint32_t cursor[4], status[4];
        char *title;
        struct palette palette;
    } sent;
};

/* Catches up with the terminal's size and output. */
void viewport_sync(struct viewport *viewport);
struct sheet viewport_sheet(const struct viewport *viewport);
int64_t viewport_scrolled(const struct viewport *viewport);
