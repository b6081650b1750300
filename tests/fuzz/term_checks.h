/*
 * What must hold for every input, shared by the fuzzers and the property test. A failure aborts.
 *
 * A script is terminal output in which SCRIPT_ESCAPE and three more bytes stand for a resize or a
 * viewport command.
 */
#pragma once

#include "base/text.h"
#include "term/cluster.h"
#include "term/picture.h"
#include "term/viewport.h"

#include <stdio.h>

enum { SCRIPT_ESCAPE = 0xfe };

#define REQUIRE(condition) require(condition, #condition)

static inline void require(bool holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "does not hold: %s\n", condition);
        abort();
    }
}

static inline void check_safe(const char *text)
{
    AUTO_FREE char *safe = text_safe(text, TEXT_ONE_LINE);
    REQUIRE(strcmp(safe, text) == 0);
}

static inline void check_picture(const struct picture *picture)
{
    for (int row = 0; row < picture->rows; row++) {
        const struct cell *cells = picture->cells + (size_t)row * picture->cols;
        for (int col = 0; col < picture->cols; col++) {
            const struct cell *cell = &cells[col];
            REQUIRE((cell->width == 0) == (col > 0 && cell[-1].width == 2));
            REQUIRE(col + cell->width <= picture->cols);
            if (cell->text[0] & 0x80 || cell->text[1])
                check_safe(cell->text);
            if (cell->text[0])
                REQUIRE(cluster_measure(cell->text, strlen(cell->text)) == cell->width);
        }
    }
    REQUIRE(picture->cursor_col >= 0 && picture->cursor_col < MAX(picture->cols, 1));
    REQUIRE(picture->cursor_row >= 0 && picture->cursor_row < MAX(picture->rows, 1));
    if (picture->title)
        check_safe(picture->title);
}

struct subject {
    struct term *term;
    struct viewport *viewport;
    struct picture picture;
    struct buf reports;
};

static inline void subject_on_bytes(void *user, const char *bytes, size_t length)
{
    buf_add(&((struct subject *)user)->reports, bytes, length);
}

static inline void subject_on_notify(void *user, const char *text)
{
    check_safe(text);
    subject_on_bytes(user, text, strlen(text));
}

static inline void subject_look(struct subject *subject)
{
    AUTO_BUF struct buf update = {0};
    viewport_update(subject->viewport, &update);
    REQUIRE(picture_apply(&subject->picture, update.data, update.length));
}

static inline void subject_act(struct subject *subject, const uint8_t action[3])
{
    static const char *const needles[] = {"a", "AB", "世", " ", ""};
    int command = action[0] % (VIEWPORT_COMMAND_COUNT + 8);
    if (command < VIEWPORT_COMMAND_COUNT)
        viewport_run(subject->viewport, command, action[1] % 32 - 8, action[2] % 24 - 12,
                     needles[action[1] % COUNT(needles)]);
    else if (command == VIEWPORT_COMMAND_COUNT)
        term_recover(subject->term);
    else
        term_resize(subject->term, action[1] % 24, action[2] % 10);
    subject_look(subject);
    check_picture(&subject->picture);
    viewport_selection(subject->viewport, &subject->reports);
}

/* Feeds at most `step` bytes at a time. */
static inline void subject_run(struct subject *subject, const uint8_t *script, size_t length,
                               size_t step)
{
    static const struct term_events events = {
        .reply = subject_on_bytes, .notify = subject_on_notify, .clipboard = subject_on_bytes};
    subject->term = term_new(12, 5, length % 4 * 5, &events, subject);
    subject->viewport = viewport_new(subject->term);
    for (size_t at = 0, count; at < length; at += count) {
        count = MIN(step, length - at);
        const uint8_t *escape = memchr(script + at, SCRIPT_ESCAPE, count);
        if (escape == script + at) {
            count = 4;
            if (at + count <= length)
                subject_act(subject, escape + 1);
            continue;
        }
        count = escape ? (size_t)(escape - script) - at : count;
        term_feed(subject->term, (const char *)script + at, count);
        if (at % 7 == 0)
            subject_look(subject);
    }
    viewport_run(subject->viewport, VIEWPORT_LEAVE, 0, 0, NULL);
    subject_look(subject);
    term_capture(subject->term, true, &subject->reports);
    term_links(subject->term, &subject->reports);
}

static inline void subject_free(struct subject *subject)
{
    viewport_free(subject->viewport);
    term_free(subject->term);
    picture_free(&subject->picture);
    buf_free(&subject->reports);
}

static inline void check_same_picture(const struct picture *a, const struct picture *b)
{
    REQUIRE(a->cols == b->cols && a->rows == b->rows);
    REQUIRE(memcmp(a->cells, b->cells, sizeof *a->cells * a->cols * a->rows) == 0);
    REQUIRE(a->cursor_col == b->cursor_col && a->cursor_row == b->cursor_row);
    REQUIRE(a->history == b->history && text_equal(a->title, b->title));
}

static inline void check_picture_is_screen(const struct picture *picture, const struct term *term)
{
    AUTO_BUF struct buf shown = {0};
    AUTO_BUF struct buf screen = {0};
    for (int i = 0; i < picture->cols * picture->rows; i++) {
        const struct cell *cell = &picture->cells[i];
        buf_add_text(&shown, cell->text[0] || !cell->width ? cell->text : " ");
        if ((i + 1) % picture->cols)
            continue;
        while (shown.length && shown.data[shown.length - 1] == ' ')
            buf_truncate(&shown, shown.length - 1);
        buf_add_char(&shown, '\n');
    }
    term_capture(term, false, &screen);
    /* One column cannot show the wide characters that it holds. */
    REQUIRE(picture->cols == 1 || text_equal(shown.data, screen.data));
}

static inline void check_script(const uint8_t *script, size_t length)
{
    struct subject whole = {0}, split = {0};
    subject_run(&whole, script, length, SIZE_MAX);
    subject_run(&split, script, length, 1 + length % 3);
    REQUIRE(whole.reports.length == split.reports.length);
    REQUIRE(memcmp(whole.reports.data, split.reports.data, whole.reports.length) == 0);
    check_picture(&whole.picture);
    check_same_picture(&whole.picture, &split.picture);
    check_picture_is_screen(&whole.picture, whole.term);

    /* A new viewer sees what the old one has pieced together. */
    viewport_free(split.viewport);
    picture_free(&split.picture);
    split.viewport = viewport_new(split.term);
    subject_look(&split);
    check_same_picture(&whole.picture, &split.picture);
    subject_free(&whole);
    subject_free(&split);
}
