/* A terminal with one viewer, and everything that it reports, for the emulator's tests. */
#pragma once

#include "tests/unit/unit.h"

#include "term/picture.h"
#include "term/viewport.h"

#define CSI "\033["
#define OSC "\033]"
#define DCS "\033P"
#define ST "\033\\"

struct rig {
    struct term *term;
    struct viewport *viewport;
    struct picture picture;
    struct buf replies, notices, clipboard, scratch;
    int bells, holds;
};

static inline void rig_on_reply(void *user, const char *bytes, size_t length)
{
    buf_add(&((struct rig *)user)->replies, bytes, length);
}

static inline void rig_on_bell(void *user)
{
    ((struct rig *)user)->bells++;
}

static inline void rig_on_notify(void *user, const char *text)
{
    buf_printf(&((struct rig *)user)->notices, "%s\n", text);
}

static inline void rig_on_clipboard(void *user, const char *bytes, size_t length)
{
    buf_add(&((struct rig *)user)->clipboard, bytes, length);
}

/* Brings the picture up to date. */
static inline struct picture *look(struct rig *rig)
{
    AUTO_BUF struct buf update = {0};
    if (viewport_update(rig->viewport, &update))
        assert_true(picture_apply(&rig->picture, update.data, update.length));
    return &rig->picture;
}

static inline void rig_before_hold(void *user)
{
    ((struct rig *)user)->holds++;
    look(user);
}

static inline struct rig *rig_new(int cols, int rows, int history)
{
    static const struct term_events events = {rig_on_reply, rig_on_bell, rig_on_notify,
                                              rig_on_clipboard, rig_before_hold};
    struct rig *rig = mem_alloc(sizeof *rig);
    rig->term = term_new(cols, rows, history, &events, rig);
    rig->viewport = viewport_new(rig->term);
    return rig;
}

static inline void rig_free(struct rig **pointer)
{
    struct rig *rig = *pointer;
    viewport_free(rig->viewport);
    term_free(rig->term);
    picture_free(&rig->picture);
    buf_free(&rig->replies);
    buf_free(&rig->notices);
    buf_free(&rig->clipboard);
    buf_free(&rig->scratch);
    free(rig);
}

/* Declares `rig`, which the macros below use. */
#define RIG_WITH_HISTORY(cols, rows, history) \
    __attribute__((cleanup(rig_free))) struct rig *rig = rig_new(cols, rows, history)
#define RIG(cols, rows) RIG_WITH_HISTORY(cols, rows, 10000)

static inline void feed(struct rig *rig, const char *text)
{
    term_feed(rig->term, text, strlen(text));
}

static inline void feed_times(struct rig *rig, const char *text, int times)
{
    AUTO_BUF struct buf all = {0};
    while (times--)
        buf_add_text(&all, text);
    term_feed(rig->term, all.data, all.length);
}

static inline void feed_numbers(struct rig *rig, int from, int to)
{
    AUTO_BUF struct buf all = {0};
    for (int number = from; number <= to; number++)
        buf_printf(&all, "%d\r\n", number);
    term_feed(rig->term, all.data, all.length);
}

static inline const struct cell *cell_at(struct rig *rig, int col, int row)
{
    const struct picture *picture = look(rig);
    return &picture->cells[row * picture->cols + col];
}

/* The picture's rows, each ended by "|". Runs of cells with a flag in `marked` are in brackets. */
static inline const char *window_text(struct rig *rig, unsigned marked)
{
    const struct picture *picture = look(rig);
    struct buf *out = &rig->scratch;
    buf_truncate(out, 0);
    for (int row = 0; row < picture->rows; row++) {
        bool inside = false;
        for (int col = 0; col < picture->cols; col++) {
            const struct cell *cell = &picture->cells[row * picture->cols + col];
            if (cell->width && inside != ((cell->style.flags & marked) != 0)) {
                inside = !inside;
                buf_add_char(out, inside ? '[' : ']');
            }
            buf_add_text(out, cell->text[0] || !cell->width ? cell->text : " ");
        }
        buf_add_text(out, inside ? "]" : "");
        buf_trim_end(out);
        buf_add_char(out, '|');
    }
    return buf_text(out);
}

static inline const char *all_text(struct rig *rig)
{
    buf_truncate(&rig->scratch, 0);
    term_capture(rig->term, true, &rig->scratch);
    for (char *at = rig->scratch.data; (at = strchr(at, '\n'));)
        *at = '|';
    return rig->scratch.data;
}

#define assert_window(rows) \
    assert_string_equal(window_text(rig, STYLE_SELECTED | STYLE_MATCH), rows)
#define assert_history_and_screen(rows) assert_string_equal(all_text(rig), rows)
#define assert_cursor(col, row) \
    (assert_int_equal(look(rig)->cursor_col, col), assert_int_equal(look(rig)->cursor_row, row))
#define assert_answer(query, answer)                   \
    (buf_truncate(&rig->replies, 0), feed(rig, query), \
     assert_string_equal(buf_text(&rig->replies), answer))
