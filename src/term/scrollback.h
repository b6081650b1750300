/*
 * Rows that no longer change, packed, oldest first. Lines are numbered from the terminal's first
 * ever, so a line keeps its number while older ones are dropped. {0} is empty.
 */
#pragma once

#include "term/row.h"

/* A position in numbered lines. */
struct position {
    int64_t line;
    int col;
};

struct scrollback {
    struct packed_row **ring;
    size_t capacity, head, count;
    size_t bytes;
    int64_t first; /* the number of the oldest line */
};

static inline int64_t scrollback_end(const struct scrollback *lines)
{
    return lines->first + (int64_t)lines->count;
}

void scrollback_push(struct scrollback *lines, const struct row *row);
void scrollback_pop(struct scrollback *lines, struct row *row); /* takes back the newest */
void scrollback_read(const struct scrollback *lines, int64_t line, struct row *row);
/* Drops the oldest lines down to `count`, and further while they take more than `bytes`. */
void scrollback_trim(struct scrollback *lines, size_t count, size_t bytes);
void scrollback_clear(struct scrollback *lines); /* frees everything; numbering goes on */
/* A copy that costs a pointer per line, and is not affected by changes to the original. */
struct scrollback scrollback_share(const struct scrollback *lines);
void scrollback_extend(struct scrollback *lines, const struct scrollback *source); /* likewise */
/* The oldest line from which on all take at most `bytes`, here and when they are exported. */
int64_t scrollback_newest(const struct scrollback *lines, size_t bytes);
/* Appends a line to `out`, as a frame of that type. */
void scrollback_export(const struct scrollback *lines, int64_t line, uint8_t type, struct buf *out);
/* Appends the line in such a frame's payload, without its links. False if the bytes are no line. */
bool scrollback_import(struct scrollback *lines, const char *bytes, size_t length, int cols);
/* Appends a line of `source` as it is, if it is not wrapped and has at most `cols` columns. */
bool scrollback_push_fitting(struct scrollback *lines, const struct scrollback *source,
                             int64_t line, int cols);
