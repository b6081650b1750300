/* Grapheme clusters: which code points share a cell, and how wide that cell is. */
#pragma once

#include "term/cell.h"

#include <stdbool.h>
#include <stddef.h>

enum { CLUSTER_SIZE = sizeof((struct cell){0}.text), CLUSTER_REPLACEMENT = 0xfffd };

struct cluster {
    char text[CLUSTER_SIZE]; /* padded with NULs */
    uint8_t length;
    uint8_t width;
    bool full; /* a code point did not fit, so none after it is kept */
    int32_t last;
    int32_t break_state;
};

/* False, with `cluster` untouched, for a code point that shows nothing by itself. */
bool cluster_start(struct cluster *cluster, int32_t code);
/* False, with `cluster` untouched, if the code point is no part of it. It may widen. */
bool cluster_extend(struct cluster *cluster, int32_t code);
/* The width of the bytes, or 0 unless they are exactly one printable cluster that fits a cell. */
int cluster_measure(const char *bytes, size_t length);
