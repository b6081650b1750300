/*
 * One terminal: a guard, libvterm's state layer and our grid. It does no I/O and keeps no time.
 * Everything fed to it is hostile; whatever the bytes, it returns promptly, in bounded memory.
 */
#pragma once

#include "base/buf.h"
#include "term/encode.h"
#include "term/palette.h"

enum { TERM_MAX_SIZE = 1000 }; /* columns or rows; sizes are clamped to 1..TERM_MAX_SIZE */

/* Callbacks run inside term_feed(), and `reply` inside term_set_outer_colours() too. Any may be
 * NULL. They may read the terminal, not change it. */
struct term_events {
    void (*reply)(void *user, const char *bytes, size_t length); /* an answer to a query */
    void (*bell)(void *user);
    void (*notify)(void *user, const char *text); /* OSC 9 and 777, as one safe line */
    void (*clipboard)(void *user, const char *bytes, size_t length); /* OSC 52, decoded */
    /* A synchronized frame is about to open: this is the last moment that the screen is whole. */
    void (*before_hold)(void *user);
};

struct term;

struct term *term_new(int cols, int rows, int history_lines, const struct term_events *events,
                      void *user);
void term_free(struct term *term);
void term_feed(struct term *term, const char *bytes, size_t length);
void term_resize(struct term *term, int cols, int rows); /* reflows the screen and history */
void term_size(const struct term *term, int *cols, int *rows);
/* For queries about colours that the program has not set. With mode 2031 it hears of a change. */
void term_set_outer_colours(struct term *term, const struct outer_colours *colours);
void term_set_cell_size(struct term *term, struct cell_size size);
/* For the next program, which starts below the text: resets the screen in use, modes and title. */
void term_recover(struct term *term);

/* Whether a synchronized frame (mode 2026) is open. The owner ends a stale one with release. */
bool term_holding(const struct term *term);
void term_release(struct term *term);

const struct input_modes *term_input_modes(const struct term *term);
const char *term_title(const struct term *term); /* one safe, bounded line; never NULL */

/* One plain line per row, without trailing blanks; with `history`, those rows come first. */
void term_capture(const struct term *term, bool history, struct buf *out);
/*
 * The http(s) links on the screen and in history, newest first, one per line, each once, in a
 * bounded number: OSC 8 targets as "URL\tLABEL", and URLs in the text, whole across wraps.
 */
void term_links(const struct term *term, struct buf *out);
