/* Finds places in text, for copy mode: words, paragraphs and matches. Wrapped rows are one line. */
#pragma once

#include "term/sheet.h"

/* A word is a run of letters, digits and underscores, or of other marks, as in vi. */
struct position motion_word_next(struct sheet *sheet, struct position pos);
struct position motion_word_end(struct sheet *sheet, struct position pos);
struct position motion_word_previous(struct sheet *sheet, struct position pos);
struct position motion_first_word(struct sheet *sheet, struct position pos);
struct position motion_line_end(struct sheet *sheet, struct position pos);
struct position motion_paragraph(struct sheet *sheet, struct position pos, bool backward);
/* The first and last character of the word, path or URL at `pos`. */
void motion_token(struct sheet *sheet, struct position pos, struct position *from,
                  struct position *to);

struct needle {
    int32_t *codes;
    size_t count;
    bool any_case;
};

void motion_set_needle(struct needle *needle, const char *text); /* "" frees it */
/* Whether a match starts at `pos`; if so, `last` is its last character. */
bool motion_match(struct sheet *sheet, const struct needle *needle, struct position pos,
                  struct position *last);
/* Moves `pos` to the next match, going round the ends of the sheet. */
bool motion_search(struct sheet *sheet, const struct needle *needle, bool backward,
                   struct position *pos);
