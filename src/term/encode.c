/*
 * Encodes events as xterm does, or as kitty does for a program that asks. What the chosen encoding
 * cannot say is simplified: Shift+Enter becomes Enter, never a sequence that would show as text.
 */
#include "term/encode.h"

#include "base/text.h"
#include "term/keyseq.h"

enum { ESC = 0x1b, CTRL_C = 3, C1_CSI = 0x9b, ALL_MODS = 15 };
enum { KITTY_DISAMBIGUATE = 1, KITTY_ALTERNATES = 4, KITTY_ALL_KEYS = 8, KITTY_TEXT = 16 };

static void add_csi(struct buf *out, uint32_t number, uint32_t mods, char final)
{
    if (mods)
        buf_printf(out, "\033[%u;%u%c", number, mods + 1, final);
    else if (number == 1)
        buf_printf(out, "\033[%c", final);
    else
        buf_printf(out, "\033[%u%c", number, final);
}

static void encode_function_key(const struct input_modes *modes, bool kitty, struct key key,
                                struct buf *out)
{
    char letter = keyseq_letter(key.code);
    if (kitty && key.code >= KEYCODE_F1 + 12)
        add_csi(out, KEYSEQ_KITTY_F13 + key.code - (KEYCODE_F1 + 12), key.mods, 'u');
    else if (!letter || (kitty && letter == 'R')) /* kitty keeps R for cursor reports */
        add_csi(out, keyseq_number(key.code), key.mods, '~');
    else if (!kitty && !key.mods && (modes->application_cursor || key.code >= KEYCODE_F1))
        buf_printf(out, "\033O%c", letter);
    else
        add_csi(out, 1, key.mods, letter);
}

/* What Ctrl makes of a key on a VT100 or in X11, or -1 if nothing. */
static int control_byte(uint32_t code)
{
    if (code == ' ' || (code >= '@' && code <= '~'))
        return code & 0x1f;
    if (code >= '3' && code <= '7')
        return ESC + code - '3';
    switch (code) {
    case '2':
        return 0;
    case '/':
    case '-':
        return 0x1f;
    case '8':
    case '?':
        return 0x7f;
    case KEYCODE_BACKSPACE:
        return '\b';
    default:
        return -1;
    }
}

static void encode_legacy(const struct input_modes *modes, struct key key, struct buf *out)
{
    if (key.mods & KEYMOD_SUPER)
        return; /* a shortcut that the desktop passed on is not typing */
    if (key.mods & KEYMOD_ALT)
        buf_add_char(out, ESC);
    if (key.code == KEYCODE_TAB && key.mods & KEYMOD_SHIFT)
        buf_add_text(out, "\033[Z");
    else if (key.code == KEYCODE_ENTER && modes->newline)
        buf_add_text(out, "\r\n");
    else if (key.mods & KEYMOD_CTRL && control_byte(key.code) >= 0)
        buf_add_char(out, control_byte(key.code));
    else if (key.code >= KEYCODE_BYTE)
        buf_add_char(out, key.code & 0xff);
    else
        text_add_code(out, key.code);
}

/* Level 1 spares the keys that have a well-known encoding. Level 2 spares only Shift+Tab. */
static bool is_other_key(int level, struct key key)
{
    if (!level || !key.mods || (key.code == KEYCODE_TAB && key.mods == KEYMOD_SHIFT))
        return false;
    if (level > 1 || key.mods & KEYMOD_SUPER)
        return true;
    if (key.mods == KEYMOD_ALT || key.code == KEYCODE_BACKSPACE)
        return false;
    return !(key.mods & KEYMOD_CTRL) || control_byte(key.code) < 0;
}

/* The character with Shift applied, which a letter with Ctrl is kept without. */
static uint32_t shifted_code(struct key key)
{
    return key_make(key.code, key.mods & KEYMOD_SHIFT).code;
}

static void encode_kitty(unsigned flags, struct key key, struct buf *out)
{
    struct key base = key_unshifted(key);
    bool text = flags & KITTY_TEXT && !key.mods && key_is_character(key.code);
    buf_printf(out, "\033[%u", base.code);
    bool shifted = shifted_code(key) != base.code;
    if (flags & KITTY_ALTERNATES && shifted)
        buf_printf(out, ":%u", shifted_code(key));
    uint32_t place = key_unshifted((struct key){key.base}).code;
    if (flags & KITTY_ALTERNATES && place && place != base.code)
        buf_printf(out, "%s:%u", shifted ? "" : ":", place);
    if (base.mods || text)
        buf_add_char(out, ';');
    if (base.mods)
        buf_printf(out, "%u", base.mods + 1);
    if (text)
        buf_printf(out, ";%u", key.code);
    buf_add_char(out, 'u');
}

/* False if the key is to be sent as its twin outside the keypad. */
static bool encode_keypad(const struct input_modes *modes, bool kitty, struct key key,
                          struct buf *out)
{
    uint32_t number = keyseq_kitty_keypad(key.code);
    if (number && kitty && (key.mods || !key_is_character(key.code))) {
        add_csi(out, number, key.mods, 'u');
        return true;
    }
    if (!number || kitty || !modes->application_keypad || key.code >= KEYCODE_UP)
        return false;
    buf_add_text(out, "\033O");
    if (key.mods)
        buf_printf(out, "%u", key.mods + 1);
    buf_add_char(out, key.code == '=' ? 'X' : key.code + '@');
    return true;
}

static void encode_key(const struct input_modes *modes, struct key key, struct buf *out)
{
    key.mods &= ALL_MODS;
    bool kitty = modes->kitty_flags & (KITTY_DISAMBIGUATE | KITTY_ALL_KEYS);
    bool raw = (key.code & ~0xffU) == KEYCODE_BYTE;
    if (key.keypad && encode_keypad(modes, kitty, key, out))
        return;
    if (key.code >= KEYCODE_UP && key.code <= KEYCODE_LAST) {
        encode_function_key(modes, kitty, key, out);
    } else if (key.code >= KEYCODE_UP) {
        if (raw)
            encode_legacy(modes, key, out);
    } else if (kitty &&
               (key.mods || key.code == KEYCODE_ESCAPE || modes->kitty_flags & KITTY_ALL_KEYS)) {
        encode_kitty(modes->kitty_flags, key, out);
    } else if (is_other_key(modes->modify_other_keys, key)) {
        buf_printf(out, "\033[27;%u;%u~", key_unshifted(key).mods + 1, shifted_code(key));
    } else {
        encode_legacy(modes, key, out);
    }
}

/*
 * Between brackets, whatever could end the paste early is left out: ESC and CSI, since programs
 * differ in which spellings of the closing bracket they take, and Ctrl+C, which interrupts a
 * shell's line editor and leaves the rest to be run.
 */
static void encode_paste(const struct input_modes *modes, const char *bytes, size_t length,
                         struct buf *out)
{
    if (!modes->bracketed_paste) {
        buf_add(out, bytes, length);
        return;
    }
    buf_add_text(out, "\033[200~");
    size_t kept = 0;
    for (size_t at = 0, used; at < length; at += used) {
        unsigned char byte = bytes[at];
        int32_t code = byte;
        used = byte < 0x80 ? 1 : text_decode(bytes + at, length - at, &code);
        if (code == ESC || code == CTRL_C || code == C1_CSI || byte == C1_CSI) {
            buf_add(out, bytes + kept, at - kept);
            kept = at + used;
        }
    }
    if (kept < length)
        buf_add(out, bytes + kept, length - kept);
    buf_add_text(out, "\033[201~");
}

static bool is_tracked(enum mouse_tracking tracking, const struct mouse *mouse)
{
    if (mouse->button < MOUSE_LEFT || mouse->button > MOUSE_WHEEL_RIGHT)
        return false;
    if (mouse->action == MOUSE_MOVE)
        return tracking >= (mouse->button == MOUSE_NO_BUTTON ? TRACK_MOTION : TRACK_DRAG);
    if (mouse->action == MOUSE_RELEASE)
        return tracking >= TRACK_CLICK && mouse->button < MOUSE_WHEEL_UP;
    return tracking >= (mouse->button <= MOUSE_RIGHT ? TRACK_PRESS : TRACK_CLICK);
}

static void encode_mouse(const struct input_modes *modes, const struct mouse *mouse,
                         struct buf *out)
{
    enum { X10_LIMIT = 223, UTF8_LIMIT = 2015, SANE_LIMIT = 65535 };
    if (!is_tracked(modes->mouse_tracking, mouse))
        return;
    bool released = mouse->action == MOUSE_RELEASE;
    int bits =
        mouse->button >= MOUSE_WHEEL_UP ? 64 + mouse->button - MOUSE_WHEEL_UP : mouse->button;
    if (released && modes->mouse_format != MOUSE_FORMAT_SGR)
        bits = MOUSE_NO_BUTTON;
    if (mouse->action == MOUSE_MOVE)
        bits |= 32;
    if (modes->mouse_tracking != TRACK_PRESS)
        bits |= (mouse->mods & 7) << 2;
    int col = CLAMP(mouse->col, 0, SANE_LIMIT) + 1, row = CLAMP(mouse->row, 0, SANE_LIMIT) + 1;
    if (modes->mouse_format == MOUSE_FORMAT_SGR) {
        buf_printf(out, "\033[<%d;%d;%d%c", bits, col, row, released ? 'm' : 'M');
        return;
    }
    if (modes->mouse_format == MOUSE_FORMAT_URXVT) {
        buf_printf(out, "\033[%d;%d;%dM", bits + ' ', col, row);
        return;
    }
    /* Out of reach, a click would land elsewhere; but a lost release would leave a button down. */
    bool utf8 = modes->mouse_format == MOUSE_FORMAT_UTF8;
    int limit = utf8 ? UTF8_LIMIT : X10_LIMIT;
    if (MAX(col, row) > limit && !released)
        return;
    const int values[] = {bits, MIN(col, limit), MIN(row, limit)};
    buf_add_text(out, "\033[M");
    for (size_t i = 0; i < COUNT(values); i++) {
        if (utf8)
            text_add_code(out, values[i] + ' ');
        else
            buf_add_char(out, values[i] + ' ');
    }
}

void encode_event(const struct input_modes *modes, const struct input_event *event, struct buf *out)
{
    switch (event->kind) {
    case INPUT_KEY:
        encode_key(modes, event->key, out);
        break;
    case INPUT_PASTE:
        encode_paste(modes, event->paste, event->paste_length, out);
        break;
    case INPUT_MOUSE:
        encode_mouse(modes, &event->mouse, out);
        break;
    case INPUT_FOCUS:
        if (modes->focus_events)
            buf_add_text(out, event->focused ? "\033[I" : "\033[O");
        break;
    case INPUT_COLOUR:
    case INPUT_SCHEME:
    case INPUT_CELL_SIZE:
    case INPUT_KITTY:
        break;
    }
}
