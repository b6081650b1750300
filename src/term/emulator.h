/*
 * The inside of a terminal, for the files that implement it. Output flows one way:
 *
 *   guard -> glyph                                  text
 *         -> sequence -> sgr, modes, answer, vt     controls and sequences
 *         -> osc, answer                            strings
 *
 * Only vt.c talks to libvterm, and it sends nothing but sequences that it has written itself.
 */
#pragma once

#include "base/strv.h"
#include "term/grid.h"
#include "term/guard.h"
#include "term/hyperlink.h"
#include "term/scrollback.h"
#include "term/term.h"

enum { KEYBOARD_STACK_DEPTH = 8 };

/* Everything that DECSC saves. It is always inside the screen. */
struct term_cursor {
    int col, row;
    bool wrap_pending; /* the last column is written: the next character goes to the next row */
    bool origin;       /* DECOM */
    struct pen pen;
    char charsets[4]; /* the final byte that designated each of G0 to G3; 0 for ASCII */
    uint8_t shift;    /* which of them is in use */
};

struct term_screen {
    struct grid grid;
    struct term_cursor saved;
    uint8_t keyboard[KEYBOARD_STACK_DEPTH]; /* kitty's flags; the first is the current */
};

/* Which erasures spare protected cells: after DECSCA the selective ones, and after SPA all. */
enum protection { PROTECTION_NONE, PROTECTION_SELECTIVE, PROTECTION_ALWAYS };

/* {0} is the state after a reset. */
struct modes {
    struct input_modes input;
    bool no_autowrap, insert, reverse_video, side_margins, cursor_hidden, cursor_blink, holding;
    bool reverse_wrap, reverse_wrap_anywhere, scheme_reports;
    enum protection protection;
    int cursor_shape;
    struct palette palette; /* what the program has set */
};

struct term {
    struct term_events events;
    void *user;
    int cols, rows;

    struct guard guard;
    struct VTerm *vterm;
    struct VTermState *vterm_state;
    int vterm_col;      /* text moves the cursor along a row without telling libvterm */
    bool sparing;       /* what is erased now leaves protected cells */
    bool deleting_rows; /* what scrolls away now is not for history */

    struct term_screen primary, alternate;
    struct term_screen *screen;
    struct term_cursor cursor;
    int primary_col, primary_row; /* where the cursor left the primary screen */
    struct area margins;
    struct modes modes;
    uint8_t single_shift; /* the character set for the next character only, or 0 */

    struct cluster last; /* the last character printed; its length is 0 if there is none */
    bool last_open;      /* nothing has moved since, so it may still grow at `last_col` */
    int last_col;

    struct scrollback history;
    size_t history_lines;
    bool history_just_cleared;                /* and no text has been printed since */
    unsigned history_clears, history_reflows; /* counts, for those who keep a copy of it */
    struct hyperlinks links;
    char *title;
    struct strv titles; /* the stack of XTWINOPS */
    struct outer_colours outer;
    struct cell_size cell_size;

    uint64_t stamps; /* the last number given to a row's content */
    uint64_t layout; /* changes when positions lose their meaning: a resize or a change of screen */
};

static inline struct row *term_cursor_row(const struct term *term)
{
    return grid_row(&term->screen->grid, term->cursor.row);
}

static inline struct area term_area(const struct term *term)
{
    return (struct area){0, term->rows, 0, term->cols};
}

/* term.c */
void term_add_to_history(struct term *term, int rows); /* copies the screen's top rows to history */
void term_extend_history(struct term *term, const struct scrollback *lines);
void term_reflow(const struct term *term, struct scrollback *lines, struct position *const *marks,
                 size_t mark_count);

/* vt.c */
void vt_open(struct term *term);
void vt_close(struct term *term);
void vt_reset(struct term *term);  /* clears the screen, margins and tab stops, and homes */
void vt_resize(struct term *term); /* resets the margins and tab stops */
void vt_index(struct term *term);
void vt_reverse_index(struct term *term);
void vt_escape(struct term *term, char final);
void vt_csi(struct term *term, char intermediate, char final, int first, int second);
void vt_move(struct term *term, int col, int row); /* from the screen's corner, also with DECOM */
void vt_set_origin(struct term *term, bool on);
void vt_set_margins(struct term *term, struct area margins); /* homes the cursor */
void vt_clear_margins(struct term *term);                    /* does not */

/* glyph.c */
void glyph_print(struct term *term, int32_t code);
void glyph_print_ascii(struct term *term, const char *text, size_t length);
void glyph_repeat(struct term *term, int count);
int glyph_left_edge(const struct term *term); /* the columns between which the cursor writes */
int glyph_right_edge(const struct term *term);

/* sequence.c */
void sequence_control(struct term *term, uint8_t byte);
void sequence_escape(struct term *term, const struct csi *escape);
void sequence_csi(struct term *term, const struct csi *csi);

/* sgr.c */
void sgr_apply(struct pen *pen, const struct csi *csi);
void sgr_describe(const struct pen *pen, struct buf *out); /* the parameters that would set it */

/* modes.c */
enum mode_status { MODE_UNKNOWN, MODE_SET, MODE_RESET, MODE_ALWAYS_SET }; /* DECRPM's numbers */
void modes_set(struct term *term, bool private, int number, bool on);
enum mode_status modes_status(struct term *term, bool private, int number);
void modes_keyboard(struct term *term, const struct csi *csi);
void modes_save_cursor(struct term *term);
void modes_restore_cursor(struct term *term);
void modes_soft_reset(struct term *term);
void modes_reset(struct term *term); /* all but the primary screen's text, cursor and tab stops */

/* answer.c */
void answer_send(struct term *term, const char *format, ...) PRINTF(2, 3);
void answer_csi(struct term *term, const struct csi *csi);
void answer_scheme(struct term *term);
void answer_dcs(struct term *term, const char *text);

/* osc.c */
void osc_run(struct term *term, const char *text, const char *terminator);
void osc_push_title(struct term *term);
void osc_pop_title(struct term *term);

/* A sequence's identity, for a switch. */
#define CSI_KEY(leader, intermediate, final) ((leader) << 16 | (intermediate) << 8 | (final))
