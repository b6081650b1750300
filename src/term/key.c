/* Normalizing key presses, and their names. */
#include "term/key.h"

#include "base/text.h"

#include <ctype.h>
#include <strings.h>
#include <utf8proc.h>

struct name {
    const char *text;
    uint32_t value;
};

/* In both tables, the first name of a value is the one that is shown. */
static const struct name key_names[] = {
    {"Space", ' '},
    {"Tab", KEYCODE_TAB},
    {"Enter", KEYCODE_ENTER},
    {"Return", KEYCODE_ENTER},
    {"Esc", KEYCODE_ESCAPE},
    {"Escape", KEYCODE_ESCAPE},
    {"Backspace", KEYCODE_BACKSPACE},
    {"BSpace", KEYCODE_BACKSPACE},
    {"Up", KEYCODE_UP},
    {"Down", KEYCODE_DOWN},
    {"Right", KEYCODE_RIGHT},
    {"Left", KEYCODE_LEFT},
    {"Home", KEYCODE_HOME},
    {"End", KEYCODE_END},
    {"Insert", KEYCODE_INSERT},
    {"Ins", KEYCODE_INSERT},
    {"IC", KEYCODE_INSERT},
    {"Delete", KEYCODE_DELETE},
    {"Del", KEYCODE_DELETE},
    {"DC", KEYCODE_DELETE},
    {"PgUp", KEYCODE_PAGE_UP},
    {"PageUp", KEYCODE_PAGE_UP},
    {"PPage", KEYCODE_PAGE_UP},
    {"PgDn", KEYCODE_PAGE_DOWN},
    {"PgDown", KEYCODE_PAGE_DOWN},
    {"PageDown", KEYCODE_PAGE_DOWN},
    {"NPage", KEYCODE_PAGE_DOWN},
    {"Begin", KEYCODE_BEGIN},
};

static const struct name modifier_names[] = {
    {"Ctrl", KEYMOD_CTRL},    {"Alt", KEYMOD_ALT}, {"Shift", KEYMOD_SHIFT}, {"Super", KEYMOD_SUPER},
    {"Control", KEYMOD_CTRL}, {"C", KEYMOD_CTRL},  {"Meta", KEYMOD_ALT},    {"Option", KEYMOD_ALT},
    {"M", KEYMOD_ALT},        {"S", KEYMOD_SHIFT}, {"Cmd", KEYMOD_SUPER},
};

static const char us_plain[] = "`1234567890-=[]\\;',./";
static const char us_shifted[] = "~!@#$%^&*()_+{}|:\"<>?";

bool key_equal(struct key a, struct key b)
{
    return a.code == b.code && a.mods == b.mods;
}

bool key_is_character(uint32_t code)
{
    return (code >= ' ' && code < 0x7f) ||
           (code >= 0xa0 && code < KEYCODE_UP && utf8proc_codepoint_valid(code));
}

/* Only letters whose cases map to each other count, so that no key turns into another. */
static uint32_t upper(uint32_t code)
{
    uint32_t other = utf8proc_toupper(code);
    return (uint32_t)utf8proc_tolower(other) == code ? other : code;
}

static uint32_t lower(uint32_t code)
{
    uint32_t other = utf8proc_tolower(code);
    return (uint32_t)utf8proc_toupper(other) == code ? other : code;
}

static uint32_t translate(uint32_t code, const char *from, const char *to)
{
    const char *found = code && code < 0x7f ? strchr(from, code) : NULL;
    return found ? (uint32_t)to[found - from] : code;
}

struct key key_make(uint32_t code, uint32_t mods)
{
    if (!key_is_character(code))
        return (struct key){code, mods};
    if (!(mods & (KEYMOD_CTRL | KEYMOD_SUPER)))
        return (struct key){mods & KEYMOD_SHIFT ? upper(code) : code, mods & ~KEYMOD_SHIFT};
    if (code == ' ' || lower(code) != upper(code))
        return (struct key){lower(code), mods};
    return (struct key){code, mods & ~KEYMOD_SHIFT};
}

struct key key_from_unshifted(uint32_t code, uint32_t mods)
{
    return key_make(mods & KEYMOD_SHIFT ? translate(code, us_plain, us_shifted) : code, mods);
}

struct key key_unshifted(struct key key)
{
    if (!key_is_character(key.code))
        return key;
    uint32_t code = lower(translate(key.code, us_shifted, us_plain));
    return (struct key){code, key.mods | (code != key.code ? KEYMOD_SHIFT : 0)};
}

/* Returns what follows the modifiers. */
static const char *parse_modifiers(const char *name, uint32_t *mods)
{
    for (size_t i = 0; i < COUNT(modifier_names);) {
        size_t length = strlen(modifier_names[i].text);
        if (strncasecmp(name, modifier_names[i].text, length) == 0 &&
            (name[length] == '+' || name[length] == '-') && name[length + 1]) {
            *mods |= modifier_names[i].value;
            name += length + 1;
            i = 0;
        } else {
            i++;
        }
    }
    return name;
}

/* 0 for an unknown name. */
static uint32_t parse_code(const char *name)
{
    EACH (entry, key_names, COUNT(key_names))
        if (strcasecmp(name, entry->text) == 0)
            return entry->value;
    long number;
    if ((name[0] == 'F' || name[0] == 'f') && isdigit((unsigned char)name[1]) &&
        text_parse_int(name + 1, 1, KEYCODE_LAST - KEYCODE_F1 + 1, &number))
        return KEYCODE_F1 + number - 1;
    int32_t code;
    size_t length = strlen(name);
    return text_decode(name, length, &code) == length && key_is_character(code) ? code : 0;
}

bool key_parse(const char *name, struct key *key)
{
    uint32_t mods = 0;
    name = parse_modifiers(name, &mods);
    if (strcasecmp(name, "BTab") == 0) {
        name = "Tab";
        mods |= KEYMOD_SHIFT;
    }
    uint32_t code = parse_code(name);
    if (code)
        *key = key_from_unshifted(code, mods);
    return code != 0;
}

void key_guesses(const char *name, struct strv *names)
{
    uint32_t mods = 0;
    const char *rest = parse_modifiers(name, &mods);
    int prefix = rest - name;
    EACH (entry, key_names, COUNT(key_names))
        strv_printf(names, "%.*s%s", prefix, name, entry->text);
    const char *separator = strpbrk(rest, "+- ");
    struct key key;
    if (separator && key_parse(separator + 1, &key))
        EACH (modifier, modifier_names, COUNT(modifier_names))
            strv_printf(names, "%.*s%s+%s", prefix, name, modifier->text, separator + 1);
}

void key_format(struct key key, struct buf *out)
{
    EACH (modifier, modifier_names, COUNT(modifier_names)) {
        if (key.mods & modifier->value)
            buf_printf(out, "%s+", modifier->text);
        key.mods &= ~modifier->value;
    }
    EACH (entry, key_names, COUNT(key_names)) {
        if (entry->value == key.code) {
            buf_add_text(out, entry->text);
            return;
        }
    }
    if (key.code >= KEYCODE_F1 && key.code <= KEYCODE_LAST)
        buf_printf(out, "F%u", key.code - KEYCODE_F1 + 1);
    else if (key_is_character(key.code))
        text_add_code(out, key.code);
    else
        buf_printf(out, "\\x%02x", key.code & 0xff);
}
