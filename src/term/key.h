/* A key press, whatever bytes it arrived as, and its name in keymaps and hints. */
#pragma once

#include "base/buf.h"
#include "base/strv.h"

#include <stdint.h>

/* The same bits as in xterm's and kitty's encodings. */
enum { KEYMOD_SHIFT = 1, KEYMOD_ALT = 2, KEYMOD_CTRL = 4, KEYMOD_SUPER = 8 };

/* Keys that are no character follow Unicode's last code point. */
enum {
    KEYCODE_TAB = '\t',
    KEYCODE_ENTER = '\r',
    KEYCODE_ESCAPE = 0x1b,
    KEYCODE_BACKSPACE = 0x7f,
    KEYCODE_UP = 0x110000,
    KEYCODE_DOWN,
    KEYCODE_RIGHT,
    KEYCODE_LEFT,
    KEYCODE_HOME,
    KEYCODE_END,
    KEYCODE_INSERT,
    KEYCODE_DELETE,
    KEYCODE_PAGE_UP,
    KEYCODE_PAGE_DOWN,
    KEYCODE_BEGIN,
    KEYCODE_F1, /* to F1 + 23 */
    KEYCODE_LAST = KEYCODE_F1 + 23,
    KEYCODE_BYTE = 0x120000, /* | a byte that is not UTF-8, on its way to a pane */
};

/*
 * Keys are kept in one form, so that equal presses compare equal. A character that is typed with
 * at most Shift and Alt is the shifted character without KEYMOD_SHIFT ("A", "Alt+%"). With Ctrl or
 * Super a letter is lower case, and Shift is a modifier ("Ctrl+Shift+a").
 */
struct key {
    uint32_t code;
    uint32_t mods;
    /* These two say where it was pressed, and do not count in comparisons. */
    uint8_t base; /* what the press types on a US layout, if the terminal said so; or 0 */
    bool keypad;  /* on the keypad, and not with Num Lock */
};

bool key_equal(struct key a, struct key b);
/* Takes "x", "Enter", "Ctrl+Space", "Shift+PgUp", and tmux's "C-b", "M-Left". */
bool key_parse(const char *name, struct key *key);
void key_format(struct key key, struct buf *out); /* ASCII for named keys; key_parse() takes it */

/* Puts a press in the one form. A symbol is taken as shifted already: "Ctrl+_" has no Shift. */
struct key key_make(uint32_t code, uint32_t mods);
/* The same from the character on the unshifted key. Symbols are shifted as on a US keyboard. */
struct key key_from_unshifted(uint32_t code, uint32_t mods);
struct key key_unshifted(struct key key); /* the reverse: "%" gives 5 with KEYMOD_SHIFT */
bool key_is_character(uint32_t code);     /* printable, Space included */
/* For a name that key_parse() refuses, adds names that it takes and that may have been meant. */
void key_guesses(const char *name, struct strv *names);
