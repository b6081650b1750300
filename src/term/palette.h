/* A terminal's changeable colours, and how escape sequences spell them. */
#pragma once

#include "term/cell.h"

#include <stdbool.h>
#include <stddef.h>

/* The 256 indexed colours come first. The three after them are those of OSC 10, 11 and 12. */
enum { PALETTE_BASIC = 16, PALETTE_FG = 256, PALETTE_BG, PALETTE_CURSOR, PALETTE_SIZE };

struct palette {
    uint32_t colours[PALETTE_SIZE]; /* COLOUR_RGB | 0xRRGGBB, or 0 where it says nothing */
};

enum scheme { SCHEME_UNKNOWN, SCHEME_DARK, SCHEME_LIGHT }; /* as `CSI ? 997 ; N n` numbers them */

/* What the user's terminal has said of its colours. */
struct outer_colours {
    struct palette palette;
    enum scheme scheme;
};

/* Takes "rgb:R/G/B", "#RRGGBB" and their other lengths, and common names. 0 for anything else. */
uint32_t palette_parse(const char *text, size_t length);
uint32_t palette_default(int index); /* xterm's, on a black background */
enum scheme palette_scheme(uint32_t background);
/* A cell's colour as this palette has it. `role` is the entry that stands for the default. */
uint32_t palette_apply(const struct palette *palette, uint32_t colour, int role);
