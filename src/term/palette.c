#include "term/palette.h"

#include "base/text.h"

#include <strings.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"

/* With X11's values. */
static const struct {
    const char *name;
    uint32_t rgb;
} names[] = {
    {"black", 0x000000},  {"blue", 0x0000ff},   {"brown", 0xa52a2a},   {"cyan", 0x00ffff},
    {"gold", 0xffd700},   {"gray", 0xbebebe},   {"green", 0x00ff00},   {"grey", 0xbebebe},
    {"navy", 0x000080},   {"orange", 0xffa500}, {"magenta", 0xff00ff}, {"pink", 0xffc0cb},
    {"purple", 0xa020f0}, {"red", 0xff0000},    {"violet", 0xee82ee},  {"white", 0xffffff},
    {"yellow", 0xffff00},
};

/* One to four digits a channel, scaled. An alpha channel is ignored. */
static uint32_t parse_channels(const char *text)
{
    uint32_t rgb = 0;
    for (int channel = 0; channel < 3; channel++) {
        size_t digits = strspn(text, HEX_DIGITS);
        if (digits < 1 || digits > 4 || (text[digits] != '/' && (channel < 2 || text[digits])))
            return 0;
        uint32_t value = strtoul(text, NULL, 16);
        rgb = rgb << 8 | (digits == 1 ? value * 0x11 : value >> 4 * (digits - 2));
        text += digits + 1;
    }
    return COLOUR_RGB | rgb;
}

/* In this form X11 does not scale: #f00 is #f00000. */
static uint32_t parse_packed(const char *text)
{
    size_t length = strlen(text), bits = length / 3 * 4;
    if (!length || length > 12 || length % 3 || strspn(text, HEX_DIGITS) != length)
        return 0;
    uint64_t value = strtoull(text, NULL, 16);
    uint32_t rgb = 0;
    for (int channel = 2; channel >= 0; channel--)
        rgb = rgb << 8 | (value >> channel * bits & ((1U << bits) - 1)) << 8 >> bits;
    return COLOUR_RGB | rgb;
}

uint32_t palette_parse(const char *text, size_t length)
{
    if (length >= sizeof "rgba:0000/0000/0000/0000")
        return 0;
    AUTO_FREE char *spec = mem_strndup(text, length);
    if (strncasecmp(spec, "rgb:", 4) == 0 || strncasecmp(spec, "rgba:", 5) == 0)
        return parse_channels(strchr(spec, ':') + 1);
    if (*spec == '#')
        return parse_packed(spec + 1);
    EACH (known, names, COUNT(names))
        if (strcasecmp(spec, known->name) == 0)
            return COLOUR_RGB | known->rgb;
    return 0;
}

uint32_t palette_default(int index)
{
    static const uint32_t basic[PALETTE_BASIC] = {
        0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5,
        0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
    };
    static const uint32_t level[] = {0, 95, 135, 175, 215, 255};
    if (index >= PALETTE_FG)
        return COLOUR_RGB | basic[index == PALETTE_BG ? 0 : 7];
    if (index < PALETTE_BASIC)
        return COLOUR_RGB | basic[index];
    if (index >= 232)
        return COLOUR_RGB | (8 + 10 * (index - 232)) * 0x010101;
    index -= PALETTE_BASIC;
    return COLOUR_RGB | level[index / 36] << 16 | level[index / 6 % 6] << 8 | level[index % 6];
}

enum scheme palette_scheme(uint32_t background)
{
    uint32_t luma =
        299 * (background >> 16 & 255) + 587 * (background >> 8 & 255) + 114 * (background & 255);
    return luma < 128 * 1000 ? SCHEME_DARK : SCHEME_LIGHT;
}

uint32_t palette_apply(const struct palette *palette, uint32_t colour, int role)
{
    if (colour & COLOUR_RGB)
        return colour;
    uint32_t own = palette->colours[colour ? (int)(colour & 255) : role];
    return own ? own : colour;
}
