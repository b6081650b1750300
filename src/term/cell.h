/* What one position on a screen shows: the form in which screens travel and are painted. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A colour is 0 for the terminal's default, or one of these marks with the value below it. */
enum {
    COLOUR_DEFAULT = 0,
    COLOUR_INDEXED = 1 << 24, /* | 0..255 */
    COLOUR_RGB = 2 << 24,     /* | 0xRRGGBB */
    COLOUR_VALUE = 0xffffff,
};

static inline bool colour_is_valid(uint32_t colour)
{
    return !colour || (colour & ~0xffU) == COLOUR_INDEXED || (colour & ~COLOUR_VALUE) == COLOUR_RGB;
}

enum {
    STYLE_BOLD = 1 << 0,
    STYLE_FAINT = 1 << 1,
    STYLE_ITALIC = 1 << 2,
    STYLE_BLINK = 1 << 3,
    STYLE_REVERSE = 1 << 4,
    STYLE_HIDDEN = 1 << 5,
    STYLE_STRIKE = 1 << 6,
    /* Not from the program: the viewer paints these in its theme's styles. */
    STYLE_SELECTED = 1 << 7,
    STYLE_MATCH = 1 << 8,
};

enum underline {
    UNDERLINE_NONE,
    UNDERLINE_SINGLE,
    UNDERLINE_DOUBLE,
    UNDERLINE_CURLY,
    UNDERLINE_DOTTED,
    UNDERLINE_DASHED,
};

/* In pixels; {0} if it is not known. */
struct cell_size {
    int width, height;
};

struct style {
    uint32_t fg;
    uint32_t bg;
    uint32_t underline_colour;
    uint16_t flags;
    uint16_t underline; /* enum underline */
};

/* Unused bytes are zero, so that memcmp() compares cells. */
struct cell {
    struct style style;
    uint8_t width; /* 1 or 2; 0 for the right half of a wide cell */
    char text[47]; /* one grapheme cluster of printable UTF-8; empty for a blank */
};
