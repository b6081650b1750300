/* SGR: reads a pen from parameters, in both the semicolon and the colon forms, and writes one. */
#include "term/emulator.h"

/* By the parameter that sets it. Twenty more resets it, but 22 is for both bold and faint. */
static const uint8_t flag_of[10] = {
    [1] = STYLE_BOLD,  [2] = STYLE_FAINT,   [3] = STYLE_ITALIC, [5] = STYLE_BLINK,
    [6] = STYLE_BLINK, [7] = STYLE_REVERSE, [8] = STYLE_HIDDEN, [9] = STYLE_STRIKE,
};

/* Reads what follows 38, 48 or 58 at `at`, and returns the index after it. */
static int read_colour(const struct csi *csi, int at, int group_end, uint32_t *colour)
{
    bool colons = group_end > at + 1;
    int end = colons ? group_end : csi->count;
    int kind = csi_param(csi, at + 1, 0), count = kind == 5 ? 1 : 3;
    /* The standard form has a colour space before the red. */
    int first = at + 2 + (colons && kind == 2 && end - at > 5);
    if (kind != 2 && kind != 5)
        return colons ? end : at + 2;
    if (first + count > end)
        return end;
    uint32_t value = 0;
    bool valid = true;
    for (int i = first; i < first + count; i++) {
        valid &= csi->params[i] <= 255;
        value = value << 8 | (csi_param(csi, i, 0) & 255);
    }
    if (valid)
        *colour = value | (kind == 5 ? COLOUR_INDEXED : COLOUR_RGB);
    return colons ? end : first + count;
}

static void apply_simple(struct pen *pen, int code)
{
    if (code == 0)
        *pen = (struct pen){.is_protected = pen->is_protected, .link = pen->link};
    else if (code < 10)
        pen->flags |= flag_of[code];
    else if (code == 21 || code == 24)
        pen->underline = code == 21 ? UNDERLINE_DOUBLE : UNDERLINE_NONE;
    else if (code >= 22 && code < 30)
        pen->flags &= ~(code == 22 ? STYLE_BOLD | STYLE_FAINT : flag_of[code - 20]);
    else if (code >= 30 && code < 40)
        pen->fg = code == 39 ? COLOUR_DEFAULT : COLOUR_INDEXED | (code - 30);
    else if (code >= 40 && code < 50)
        pen->bg = code == 49 ? COLOUR_DEFAULT : COLOUR_INDEXED | (code - 40);
    else if (code == 59)
        pen->underline_colour = COLOUR_DEFAULT;
    else if (code >= 90 && code < 98)
        pen->fg = COLOUR_INDEXED | (code - 90 + 8);
    else if (code >= 100 && code < 108)
        pen->bg = COLOUR_INDEXED | (code - 100 + 8);
}

void sgr_apply(struct pen *pen, const struct csi *csi)
{
    for (int at = 0, next; at < csi->count; at = next) {
        for (next = at + 1; next < csi->count && csi->colons >> next & 1;)
            next++;
        int code = csi_param(csi, at, 0);
        if (code == 38) {
            next = read_colour(csi, at, next, &pen->fg);
        } else if (code == 48) {
            next = read_colour(csi, at, next, &pen->bg);
        } else if (code == 58) {
            next = read_colour(csi, at, next, &pen->underline_colour);
        } else if (code == 4) {
            int kind = next > at + 1 ? csi_param(csi, at + 1, 0) : UNDERLINE_SINGLE;
            pen->underline = kind <= UNDERLINE_DASHED ? kind : UNDERLINE_SINGLE;
        } else {
            apply_simple(pen, code);
        }
    }
}

static void describe_colour(uint32_t colour, unsigned code, struct buf *out)
{
    unsigned value = colour & COLOUR_VALUE;
    if (colour & COLOUR_RGB)
        buf_printf(out, ";%u:2::%u:%u:%u", code, value >> 16, value >> 8 & 255, value & 255);
    else if (colour && value < 16 && code != 58)
        buf_printf(out, ";%u", code - 8 + value % 8 + (value < 8 ? 0 : 60));
    else if (colour)
        buf_printf(out, ";%u:5:%u", code, value);
}

void sgr_describe(const struct pen *pen, struct buf *out)
{
    buf_add_char(out, '0');
    for (size_t code = 1; code < COUNT(flag_of); code++) {
        if (pen->flags & flag_of[code] && code != 6)
            buf_printf(out, ";%zu", code);
    }
    if (pen->underline == UNDERLINE_SINGLE)
        buf_add_text(out, ";4");
    else if (pen->underline)
        buf_printf(out, ";4:%d", pen->underline);
    describe_colour(pen->fg, 38, out);
    describe_colour(pen->bg, 48, out);
    describe_colour(pen->underline_colour, 58, out);
}
