/* A few coloured words in a row, of which those are drawn that fit whole. */
#pragma once

#include "ui/core/draw.h"

struct word {
    enum role role;
    char *text;
};

/* {0} is empty. */
struct phrase {
    struct word *words;
    size_t count;
    const char *gap; /* between two; NULL for a space */
};

#define AUTO_PHRASE __attribute__((cleanup(phrase_free)))

void phrase_add(struct phrase *phrase, enum role role, const char *format, ...) PRINTF(3, 4);
int phrase_width(const struct phrase *phrase, size_t most); /* of that many words */
/* The first is cut short if need be, and the rest are left out. Returns the column after them. */
int phrase_draw(const struct phrase *phrase, struct canvas canvas, int col);
char *phrase_text(const struct phrase *phrase);
void phrase_free(struct phrase *phrase);
