#include "term/leftover.h"

#include "base/text.h"

enum { BEL = 0x07, SO = 0x0e, SI = 0x0f, CAN = 0x18, SUB = 0x1a, ESC = 0x1b };
enum state { GROUND, ESCAPE, CSI, STRING };

/* Negative for those that are on by default. Margins, and the origin with them, are settings. */
static const int private_modes[] = {1,    5,    -7,   9,    12,   -25,  45,   66,   67,
                                    1000, 1001, 1002, 1003, 1004, 1005, 1006, 1015, 1016,
                                    1045, 2004, 2026, 2031, 2048, 5522, 7727, 9001};
_Static_assert(COUNT(private_modes) <= 64, "each has a bit");

enum setting {
    PEN,
    LINK,
    INSERT,
    NEWLINE,
    KEYBOARD_LOCK,
    KEYPAD,
    OTHER_KEYS,
    CURSOR_SHAPE,
    CHARSET,
    SHIFT,
    ORIGIN,
    MARGINS,
    SIDE_MARGINS,
    INDEXED_COLOURS,
    FOREGROUND,
    BACKGROUND,
    CURSOR_COLOUR,
    SETTING_COUNT,
};

/* Those that would move the cursor save and restore it, and with it the origin mode. */
static const char *const undoing[SETTING_COUNT] = {
    [PEN] = "\033[m",
    [LINK] = "\033]8;;\033\\",
    [INSERT] = "\033[4l",
    [NEWLINE] = "\033[20l",
    [KEYBOARD_LOCK] = "\033[2l",
    [KEYPAD] = "\033>",
    [OTHER_KEYS] = "\033[>4m",
    [CURSOR_SHAPE] = "\033[0 q",
    [CHARSET] = "\033(B",
    [SHIFT] = "\017",
    [ORIGIN] = "\033[?6l\033[999B",
    [MARGINS] = "\0337\033[r\0338",
    [SIDE_MARGINS] = "\033[?69l",
    [INDEXED_COLOURS] = "\033]104\033\\",
    [FOREGROUND] = "\033]110\033\\",
    [BACKGROUND] = "\033]111\033\\",
    [CURSOR_COLOUR] = "\033]112\033\\",
};

static void note(struct leftover *leftover, enum setting setting, bool changed)
{
    leftover->settings = (leftover->settings & ~(1U << setting)) | (uint32_t)changed << setting;
}

/* Reads a parameter, and steps over its separator. */
static int take_number(const char **text)
{
    size_t digits = strspn(*text, "0123456789");
    int number = digits && digits < 6 ? (int)strtol(*text, NULL, 10) : 0;
    *text += strcspn(*text, ";");
    *text += **text == ';';
    return number;
}

static void set_private_mode(struct leftover *leftover, int number, bool on)
{
    if (number == 47 || number == 1047 || number == 1049)
        leftover->alternate = on ? number : 0;
    if (number == 6 || number == 69)
        note(leftover, number == 6 ? ORIGIN : SIDE_MARGINS, on);
    for (size_t i = 0; i < COUNT(private_modes); i++) {
        uint64_t changed = on == (private_modes[i] > 0);
        if (abs(private_modes[i]) == number)
            leftover->modes = (leftover->modes & ~(1ULL << i)) | changed << i;
    }
}

static void set_modes(struct leftover *leftover, char leader, const char *params, bool on)
{
    while (*params) {
        int number = take_number(&params);
        if (leader == '?')
            set_private_mode(leftover, number, on);
        else if (!leader && (number == 2 || number == 4 || number == 20))
            note(leftover, number == 2 ? KEYBOARD_LOCK : number == 4 ? INSERT : NEWLINE, on);
    }
}

static void change_keyboard(struct leftover *leftover, char leader, int number)
{
    struct leftover_keyboard *keyboard = &leftover->keyboards[leftover->alternate != 0];
    if (leader == '>' && keyboard->pushed < UINT16_MAX)
        keyboard->pushed++;
    else if (leader == '<')
        keyboard->pushed -= MIN(MAX(number, 1), keyboard->pushed);
    else if (leader == '=' && !keyboard->pushed)
        keyboard->set |= number != 0;
}

static void end_csi(struct leftover *leftover, char final)
{
    const char *params = leftover->bytes + 1;
    char leader = *params >= '<' ? *params++ : 0;
    const char *intermediates = params + strspn(params, "0123456789;:"), *rest = params;
    int first = take_number(&rest), second = take_number(&rest);
    if (final == 'q' && text_equal(intermediates, " "))
        note(leftover, CURSOR_SHAPE, first);
    else if (*intermediates)
        return;
    else if (final == 'h' || final == 'l')
        set_modes(leftover, leader, params, final == 'h');
    else if (final == 'u')
        change_keyboard(leftover, leader, first);
    else if (final == 'm' && !leader)
        note(leftover, PEN, params[strspn(params, "0;")]);
    else if (final == 'm' && leader == '>' && (first == 4 || !*params))
        note(leftover, OTHER_KEYS, second);
    else if (final == 'r' && !leader)
        note(leftover, MARGINS, first > 1 || second);
}

/* What is cut off at the buffer's end does not matter here. */
static void end_string(struct leftover *leftover)
{
    const char *text = leftover->bytes + 1;
    int command = leftover->bytes[0] == ']' ? take_number(&text) : 0;
    if (command == 4 && !strchr(text, '?'))
        note(leftover, INDEXED_COLOURS, true);
    else if (command == 104 && !*text)
        note(leftover, INDEXED_COLOURS, false);
    else if (command == 8)
        note(leftover, LINK, !text_ends(text, ";"));
    else if (command >= 110 && command <= 112)
        note(leftover, FOREGROUND + command - 110, false);
    for (; command >= 10 && command <= 12 && *text; command++, take_number(&text))
        if (*text != '?')
            note(leftover, FOREGROUND + command - 10, true);
}

static void end_escape(struct leftover *leftover, char final)
{
    if (leftover->bytes[0] == '(')
        note(leftover, CHARSET, final != 'B');
    else if (!leftover->length && (final == '=' || final == '>'))
        note(leftover, KEYPAD, final == '=');
    else if (!leftover->length && final == 'c') /* not every terminal resets these with the rest */
        *leftover = (struct leftover){.settings = leftover->settings & ~0U << INDEXED_COLOURS};
}

static void collect(struct leftover *leftover, char byte)
{
    if (leftover->length + 1U < sizeof leftover->bytes)
        leftover->bytes[leftover->length++] = byte;
    leftover->bytes[leftover->length] = '\0';
}

static void feed_byte(struct leftover *leftover, unsigned char byte)
{
    enum state state = leftover->state;
    if (state == STRING && (byte == ESC || byte == BEL))
        end_string(leftover);
    if (byte == ESC) {
        leftover->state = ESCAPE;
        leftover->bytes[0] = leftover->length = 0;
    } else if (byte == CAN || byte == SUB || (state == STRING && byte == BEL)) {
        leftover->state = GROUND;
    } else if (state != STRING && (byte == SO || byte == SI)) {
        note(leftover, SHIFT, byte == SO);
    } else if (state == GROUND || byte < ' ') {
        return;
    } else if (state == ESCAPE && !leftover->length && strchr("[]PX^_", byte)) {
        leftover->state = byte == '[' ? CSI : STRING;
        collect(leftover, byte);
    } else if (state == STRING || byte < (state == CSI ? '@' : '0')) {
        collect(leftover, byte);
    } else {
        leftover->state = GROUND;
        (state == CSI ? end_csi : end_escape)(leftover, byte);
    }
}

void leftover_feed(struct leftover *leftover, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (leftover->state != GROUND || (unsigned char)bytes[i] < ' ')
            feed_byte(leftover, bytes[i]);
}

static void undo_keyboard(const struct leftover_keyboard *keyboard, struct buf *out)
{
    /* One at a time: terminals differ in what they make of a count beyond their stack. */
    enum { DEEPEST_STACK = 64 };
    for (int i = 0; i < MIN(keyboard->pushed, DEEPEST_STACK); i++)
        buf_add_text(out, "\033[<u");
    if (keyboard->set)
        buf_add_text(out, "\033[=0u");
}

void leftover_undo(const struct leftover *leftover, struct buf *out)
{
    if (leftover->state != GROUND)
        buf_add_text(out, leftover->state == STRING ? "\030\033\\" : "\030");
    /* First, since leaving it brings back the pen and the character sets from before. */
    if (leftover->alternate) {
        undo_keyboard(&leftover->keyboards[1], out);
        buf_printf(out, "\033[?%dl", leftover->alternate);
    }
    undo_keyboard(&leftover->keyboards[0], out);
    for (size_t i = 0; i < COUNT(private_modes); i++)
        if (leftover->modes >> i & 1)
            buf_printf(out, "\033[?%d%c", abs(private_modes[i]), private_modes[i] > 0 ? 'l' : 'h');
    for (int setting = 0; setting < SETTING_COUNT; setting++)
        if (leftover->settings >> setting & 1)
            buf_add_text(out, undoing[setting]);
}
