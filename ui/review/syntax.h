/*
 * One version of a changed file as the highlighter gets it, and the tokens that have come back.
 * Pure. It starts at the file's first line, so that a hunk in a comment or a string comes out
 * right. What lies between the hunks is the same in both versions, and is taken from the new one.
 */
#pragma once

#include "review/patch.h"

#include <stdint.h>

enum { SYNTAX_MOST_BYTES = 1 << 20 };

struct syntax {
    struct buf text;   /* until it is finished */
    struct buf tokens; /* an enum token for each byte of that; plain until it is known */
    struct syntax_line {
        int number, start;
    } *lines;
    size_t line_count;
    bool whole; /* it goes on after the last hunk */
    bool finished;
};

/* The new version's lines. Without them, the hunks are joined as they are. */
struct file_lines {
    const struct patch_line *items;
    int count;
};

/* Tokens that are known stay, so it can be called again to make it `whole`. */
void syntax_prepare(struct syntax *syntax, const struct patch *patch, const struct patch_file *file,
                    struct file_lines content, bool old, bool whole);
/* Sets *count, to 0 for a line that it lacks. */
const uint8_t *syntax_tokens(const struct syntax *syntax, int number, int *count);
void syntax_free(struct syntax *syntax);
