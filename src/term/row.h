/*
 * One row of cells in the form that can be edited. It stores only its first `length` columns; the
 * rest are blanks of the colour `fill`. A wide slot is always followed by its tail, also where the
 * screen has only one column. {0} is an empty row.
 */
#pragma once

#include "base/buf.h"
#include "term/cluster.h"

/* What text is written with. It has no padding, so memcmp() compares pens. */
struct pen {
    uint32_t fg, bg, underline_colour;
    uint8_t flags;
    uint8_t underline : 7;
    uint8_t is_protected : 1; /* from erasing, by DECSCA or SPA */
    uint16_t link;            /* see hyperlink.h; 0 for none */
};

enum {
    SLOT_CODE = 0x1fffff,   /* the first code point; 0 where nothing is written */
    SLOT_WIDE = 1 << 21,    /* the left half of a wide cell */
    SLOT_TAIL = 1 << 22,    /* the right half */
    SLOT_CLUSTER = 1 << 23, /* more code points follow: the text is in the row's `clusters` */
};

struct slot {
    uint32_t code;
    struct pen pen;
};

struct row {
    struct slot *slots;
    char (*clusters)[CLUSTER_SIZE]; /* by column; NULL until one is needed */
    int length, capacity;
    uint32_t fill;
    bool wrapped;   /* the text goes on in the next row */
    uint64_t stamp; /* viewers number a row's content here; every change sets it to 0 */
};

#define AUTO_ROW __attribute__((cleanup(row_free)))

static inline bool pen_equal(const struct pen *a, const struct pen *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static inline struct slot row_slot(const struct row *row, int col)
{
    return col < row->length ? row->slots[col] : (struct slot){.pen.bg = row->fill};
}

void row_free(struct row *row);
void row_clear(struct row *row, uint32_t fill);
/* Returns the slots from `from` up to `to`, all of which the caller must then write. */
struct slot *row_open(struct row *row, int from, int to);
char *row_cluster(struct row *row, int col); /* where an open slot's cluster is to be written */
void row_put(struct row *row, int col, const struct cluster *cluster, const struct pen *pen);
void row_erase(struct row *row, int from, int to, uint32_t bg);
void row_erase_unprotected(struct row *row, int from, int to, uint32_t bg);
void row_erase_rest(struct row *row, int from, uint32_t bg);
void row_cut(struct row *row, int length); /* keeps `fill` and `wrapped` */
/* Moves the columns from `from` up to `to` left, or right if `by` is negative, within them. */
void row_shift(struct row *row, int from, int to, int by, uint32_t bg);
/* The rows must differ. Half a wide cell at either end becomes a blank. */
void row_copy(struct row *row, int col, const struct row *source, int from, int count);

/* Writes a column's text, a space for a blank and nothing for a tail, and returns its length. */
size_t row_text(const struct row *row, int col, char text[CLUSTER_SIZE]);
void row_add_text(const struct row *row, int from, int to, struct buf *out);
int row_text_end(const struct row *row); /* the column after the last that is no space or blank */
