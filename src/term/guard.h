/* The parser that sees every byte of a program's output first. {0} is its state at rest. */
#pragma once

#include "base/buf.h"

#include <stdint.h>

enum { CSI_MAX_PARAMS = 64, CSI_MAX_VALUE = 65535, CSI_OMITTED = -1 };
/* Room for 1 MiB in base64, line breaks included. */
enum { GUARD_MAX_STRING = 1440 * 1024 };

/* A control sequence, or, without leader and parameters, an escape sequence. */
struct csi {
    char leader, intermediate, final;
    int count;       /* at least 1 */
    uint64_t colons; /* bit i: a colon comes before parameter i */
    int params[CSI_MAX_PARAMS];
};

/* The parameter, or `fallback` if it is omitted or 0. */
static inline int csi_param(const struct csi *csi, int index, int fallback)
{
    return index < csi->count && csi->params[index] > 0 ? csi->params[index] : fallback;
}

enum guard_state { GUARD_GROUND, GUARD_ESCAPE, GUARD_CSI, GUARD_STRING, GUARD_STRING_ESCAPE };

struct guard {
    enum guard_state state;
    struct csi csi;
    bool surplus;                     /* its further parameters are ignored */
    bool malformed;                   /* the sequence is read to its end and dropped */
    uint32_t code;                    /* of an unfinished UTF-8 character */
    uint8_t missing, lowest, highest; /* how many bytes it lacks, and the range of the next */
    char string_kind;                 /* the byte after ESC that opened it */
    bool spans_lines;
    struct buf string;
};

struct term;

void guard_feed(struct term *term, const char *bytes, size_t length);
void guard_reset(struct guard *guard);
