/*
 * Reads a theme's palette and roles into styles. All palettes are merged before any role is read,
 * so that a theme can recolour the one that it extends by changing a few names.
 */
#include "ui/core/theme.h"

#include "base/layers.h"
#include "base/nearest.h"
#include "base/text.h"

#include <strings.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define ROLE_NAME(id, name) name,

enum { COLOUR_OF_TEXT = 3 << 24 }; /* stands in until "text" is known */

static const char *const role_names[] = {THEME_ROLES(ROLE_NAME) NULL};

static const char *const ansi_names[] = {
    "black",        "red",
    "green",        "yellow",
    "blue",         "magenta",
    "cyan",         "white",
    "bright-black", "bright-red",
    "bright-green", "bright-yellow",
    "bright-blue",  "bright-magenta",
    "bright-cyan",  "bright-white",
    NULL,
};

static const struct attribute {
    const char *name;
    uint16_t flags;
    uint16_t underline;
} attributes[] = {
    {"plain"},
    {"bold", STYLE_BOLD},
    {"faint", STYLE_FAINT},
    {"dim", STYLE_FAINT},
    {"italic", STYLE_ITALIC},
    {"underline", 0, UNDERLINE_SINGLE},
    {"reverse", STYLE_REVERSE},
    {"strike", STYLE_STRIKE},
    {"blink", STYLE_BLINK},
};

static const char quote_remedy[] = "Put the value in quotes: YAML reads # as a comment.";

struct palette {
    struct swatch {
        const char *name;
        uint32_t colour;
    } *swatches; /* the last of a name counts */
    size_t count;
};

static int index_in(const char *const *names, const char *word)
{
    for (int i = 0; names[i]; i++)
        if (strcasecmp(names[i], word) == 0)
            return i;
    return -1;
}

static const struct attribute *find_attribute(const char *word)
{
    for (size_t i = 0; i < COUNT(attributes); i++)
        if (strcasecmp(attributes[i].name, word) == 0)
            return &attributes[i];
    return NULL;
}

static bool parse_colour(const struct palette *palette, const char *word, uint32_t *colour)
{
    for (size_t i = palette->count; i-- > 0;) {
        if (strcasecmp(palette->swatches[i].name, word) == 0) {
            *colour = palette->swatches[i].colour;
            return true;
        }
    }
    long index = index_in(ansi_names, word);
    if (index >= 0 || (strlen(word) <= 3 && text_parse_int(word, 0, 255, &index)))
        *colour = COLOUR_INDEXED | index;
    else if (word[0] == '#' && strspn(word + 1, HEX_DIGITS) == 6 && !word[7])
        *colour = COLOUR_RGB | strtoul(word + 1, NULL, 16);
    else if (strcasecmp(word, "default") == 0)
        *colour = COLOUR_DEFAULT;
    else
        return false;
    return true;
}

static bool unknown_colour(const struct palette *palette, const struct yaml_node *node,
                           const char *word, bool or_attribute, struct error *error)
{
    AUTO_STRV struct strv known = {0};
    for (size_t i = 0; i < palette->count; i++)
        strv_add(&known, palette->swatches[i].name);
    for (size_t i = 0; or_attribute && i < COUNT(attributes); i++)
        strv_add(&known, attributes[i].name);
    strv_extend(&known, ansi_names);
    strv_add(&known, "default");
    AUTO_FREE char *hint = nearest_hint(word, strv_list(&known));
    return yaml_error(node, error,
                      "A colour is \"#rrggbb\", 0 to 255, a name like red or bright-red, default, "
                      "or, in a role, a name from the palette.",
                      "unknown colour%s \"%s\"%s", or_attribute ? " or attribute" : "", word, hint);
}

/* In `heading: bold #ffffff`, YAML sees only "bold". */
static bool ends_in_lost_colour(const struct layer *layer, const struct yaml_node *node)
{
    const char *text = buf_text(&layer->source);
    for (int line = 1; line < node->line && *text; text++)
        line += *text == '\n';
    for (int column = 1; column < node->column && *text; column++)
        text++;
    if (!text_starts(text, node->text))
        return false;
    text += strlen(node->text);
    text += strspn(text, " \t");
    return text[0] == '#' && strspn(text + 1, HEX_DIGITS) == 6;
}

static bool check_value(const struct layer *layer, const struct yaml_node *key,
                        const struct yaml_node *value, struct error *error)
{
    if (yaml_is_absent(value))
        return yaml_error(key, error, quote_remedy, "\"%s\" has no value", key->text);
    if (!yaml_expect(value, YAML_SCALAR, error))
        return false;
    if (ends_in_lost_colour(layer, value))
        return yaml_error(value, error, quote_remedy, "a colour of \"%s\" is not quoted",
                          key->text);
    return true;
}

static bool read_palette(const struct layer *layer, struct palette *palette, struct error *error)
{
    const struct palette none = {0};
    const struct yaml_node *map = yaml_get(yaml_root(layer->tree), "palette");
    if (!yaml_expect(map, YAML_MAP, error))
        return false;
    for (size_t i = 0; map && i < map->count; i++) {
        const struct yaml_node *key = map->keys[i], *value = map->items[i];
        struct swatch swatch = {key->text};
        if (find_attribute(key->text) || index_in(LIST("on", "default", ""), key->text) >= 0 ||
            strpbrk(key->text, " \t,#"))
            return yaml_error(key, error, "Use one word that is not an attribute, on or default.",
                              "\"%s\" cannot name a colour", key->text);
        if (!check_value(layer, key, value, error))
            return false;
        if (!parse_colour(&none, value->text, &swatch.colour))
            return unknown_colour(&none, value, value->text, false, error);
        ARRAY_PUSH(palette->swatches, palette->count) = swatch;
    }
    return true;
}

static bool read_style(const struct palette *palette, const struct yaml_node *node,
                       struct style *style, struct error *error)
{
    static const char remedy[] = "Write attributes, a colour, and `on` with a background colour.";
    AUTO_STRV struct strv words = strv_pieces(node->text, " \t\n,");
    *style = (struct style){COLOUR_OF_TEXT, COLOUR_OF_TEXT};
    for (size_t i = 0; i < words.count; i++) {
        const struct attribute *attribute = find_attribute(words.items[i]);
        if (attribute) {
            style->flags |= attribute->flags;
            style->underline |= attribute->underline;
            continue;
        }
        bool background = strcasecmp(words.items[i], "on") == 0;
        if (background && ++i == words.count)
            return yaml_error(node, error, remedy, "no colour follows \"on\"");
        uint32_t *slot = background ? &style->bg : &style->fg, before = *slot;
        if (!parse_colour(palette, words.items[i], slot))
            return unknown_colour(palette, node, words.items[i], !background, error);
        if (before != COLOUR_OF_TEXT)
            return yaml_error(node, error, remedy, "\"%s\" is a second %s colour", words.items[i],
                              background ? "background" : "text");
    }
    return true;
}

static bool read_roles(const struct layer *layer, const struct palette *palette,
                       struct theme *theme, struct error *error)
{
    const struct yaml_node *map = yaml_get(yaml_root(layer->tree), "roles");
    if (!yaml_expect(map, YAML_MAP, error))
        return false;
    AUTO_STRV struct strv known = strv_copy(role_names);
    for (size_t i = 0; map && i < map->count; i++) {
        const struct yaml_node *key = map->keys[i];
        int role = index_in(role_names, key->text);
        if (role < 0)
            return layers_unknown(key, "role", key->text, &known, error);
        if (!check_value(layer, key, map->items[i], error) ||
            !read_style(palette, map->items[i], &theme->styles[role], error))
            return false;
        theme->given[role] = true;
    }
    return true;
}

static struct style completed(struct style style, struct style text)
{
    style.fg = style.fg == COLOUR_OF_TEXT ? text.fg : style.fg;
    style.bg = style.bg == COLOUR_OF_TEXT ? text.bg : style.bg;
    return style;
}

static const struct {
    enum role sign, line, word;
} changes[] = {{ROLE_DIFF_ADDED, ROLE_DIFF_ADDED_LINE, ROLE_DIFF_ADDED_WORD},
               {ROLE_DIFF_REMOVED, ROLE_DIFF_REMOVED_LINE, ROLE_DIFF_REMOVED_WORD}};

/* So that a theme that names no syntax roles still colours code, and in its own colours. */
static void derive_roles(struct theme *theme)
{
    static const enum role models[][2] = {
        {ROLE_SYNTAX_COMMENT, ROLE_MUTED}, {ROLE_SYNTAX_KEYWORD, ROLE_ACCENT},
        {ROLE_SYNTAX_STRING, ROLE_GOOD},   {ROLE_SYNTAX_CONSTANT, ROLE_WARNING},
        {ROLE_SYNTAX_FUNCTION, ROLE_KEY},  {ROLE_SYNTAX_TYPE, ROLE_WARNING}};
    struct style *styles = theme->styles;
    for (size_t i = 0; i < COUNT(models); i++)
        if (!theme->given[models[i][0]] && styles[models[i][1]].bg == styles[ROLE_TEXT].bg)
            styles[models[i][0]].fg = styles[models[i][1]].fg;
    for (size_t i = 0; i < COUNT(changes); i++) {
        struct style sign = styles[changes[i].sign];
        if (!theme->given[changes[i].word])
            styles[changes[i].word] =
                sign.fg && sign.bg ? (struct style){sign.bg, sign.fg}
                                   : (struct style){sign.fg, sign.bg, .flags = STYLE_REVERSE};
    }
}

static int channel(uint32_t colour, int index)
{
    return (int)(colour >> 8 * index & 255);
}

/* Of 256 colours the nearest to a faint tint is grey, so `coarse` takes the nearest of its hue. */
static uint32_t mix(uint32_t ground, uint32_t colour, bool strong, bool coarse)
{
    static const int levels[2][2] = {{0, 95}, {215, 255}};
    int red = channel(colour, 2), green = channel(colour, 1), blue = channel(colour, 0);
    int high = MAX(red, MAX(green, blue)), low = MIN(red, MIN(green, blue));
    int middle = (high + low) / 2;
    bool light = channel(ground, 1) > 127;
    int percent = strong ? (light ? 27 : 32) : (light ? 10 : 12);
    uint32_t mixed = COLOUR_RGB;
    for (int i = 0; i < 3; i++) {
        int from = channel(ground, i), to = channel(colour, i);
        /* A light theme's colours are dark, and would only make it grey. */
        int vivid = light && high > low ? (to - low) * 220 / (high - low) : to;
        mixed |= (coarse ? levels[light][to > middle] : from + (vivid - from) * percent / 100)
                 << 8 * i;
    }
    return mixed;
}

void theme_tint(struct theme *theme, bool coarse)
{
    struct style *styles = theme->styles, text = styles[ROLE_TEXT];
    for (size_t i = 0; i < COUNT(changes); i++) {
        struct style sign = styles[changes[i].sign];
        if (theme->given[changes[i].line] || sign.bg != text.bg ||
            !(text.bg & sign.fg & COLOUR_RGB))
            continue;
        styles[changes[i].line].bg = mix(text.bg, sign.fg, false, coarse);
        if (!theme->given[changes[i].word] && !coarse)
            styles[changes[i].word] = (struct style){text.fg, mix(text.bg, sign.fg, true, false)};
    }
}

bool theme_is_plain(const struct theme *theme, enum role role)
{
    return memcmp(&theme->styles[role], &theme->styles[ROLE_TEXT], sizeof(struct style)) == 0;
}

bool theme_load(struct theme *theme, const char *config_dir, const char *name, struct error *error)
{
    AUTO_LAYERS struct layers layers = {0};
    struct palette palette = {0};
    struct theme read = {0};
    for (int role = 0; role < ROLE_COUNT; role++)
        read.styles[role] = (struct style){COLOUR_OF_TEXT, COLOUR_OF_TEXT};

    bool loaded = layers_load(&layers, config_dir, "theme", name, LIST("palette", "roles"), error);
    for (size_t i = layers.count; loaded && i-- > 0;)
        loaded = read_palette(&layers.items[i], &palette, error);
    for (size_t i = layers.count; loaded && i-- > 0;)
        loaded = read_roles(&layers.items[i], &palette, &read, error);
    free(palette.swatches);

    struct style text = completed(read.styles[ROLE_TEXT], (struct style){0});
    for (int role = 0; role < ROLE_COUNT; role++)
        read.styles[role] = completed(read.styles[role], text);
    derive_roles(&read);
    if (loaded)
        *theme = read;
    return loaded;
}

void theme_names(const char *config_dir, struct strv *names)
{
    layers_names(config_dir, "theme", names);
}
