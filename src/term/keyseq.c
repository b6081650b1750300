/* The tables of keys in escape sequences: xterm's, with the numbers that rxvt and kitty add. */
#include "term/keyseq.h"

#define F(n) (KEYCODE_F1 + (n) - 1)

enum { KITTY_FIRST = 57344, KITTY_KEYPAD = 57399, KITTY_LAST = 63743 };

static const struct {
    uint32_t code;
    char letter;
    uint32_t number;
} keys[] = {
    {KEYCODE_UP, 'A'},
    {KEYCODE_DOWN, 'B'},
    {KEYCODE_RIGHT, 'C'},
    {KEYCODE_LEFT, 'D'},
    {KEYCODE_BEGIN, 'E', 57427},
    {KEYCODE_HOME, 'H', 1},
    {KEYCODE_HOME, 'H', 7},
    {KEYCODE_END, 'F', 4},
    {KEYCODE_END, 'F', 8},
    {KEYCODE_INSERT, 0, 2},
    {KEYCODE_DELETE, 0, 3},
    {KEYCODE_PAGE_UP, 0, 5},
    {KEYCODE_PAGE_DOWN, 0, 6},
    {F(1), 'P', 11},
    {F(2), 'Q', 12},
    {F(3), 'R', 13},
    {F(4), 'S', 14},
    {F(5), 0, 15},
    {F(6), 0, 17},
    {F(7), 0, 18},
    {F(8), 0, 19},
    {F(9), 0, 20},
    {F(10), 0, 21},
    {F(11), 0, 23},
    {F(12), 0, 24},
    {F(13), 0, 25},
    {F(14), 0, 26},
    {F(15), 0, 28},
    {F(16), 0, 29},
    {F(17), 0, 31},
    {F(18), 0, 32},
    {F(19), 0, 33},
    {F(20), 0, 34},
    {F(21), 0, 42},
    {F(22), 0, 43},
    {F(23), 0, 44},
    {F(24), 0, 45},
};

static const uint32_t kitty_keypad[] = {
    '0',
    '1',
    '2',
    '3',
    '4',
    '5',
    '6',
    '7',
    '8',
    '9',
    '.',
    '/',
    '*',
    '-',
    '+',
    KEYCODE_ENTER,
    '=',
    ',',
    KEYCODE_LEFT,
    KEYCODE_RIGHT,
    KEYCODE_UP,
    KEYCODE_DOWN,
    KEYCODE_PAGE_UP,
    KEYCODE_PAGE_DOWN,
    KEYCODE_HOME,
    KEYCODE_END,
    KEYCODE_INSERT,
    KEYCODE_DELETE,
    KEYCODE_BEGIN,
};

uint32_t keyseq_from_letter(char letter)
{
    for (size_t i = 0; letter && i < COUNT(keys); i++)
        if (keys[i].letter == letter)
            return keys[i].code;
    return 0;
}

uint32_t keyseq_from_number(uint32_t number)
{
    for (size_t i = 0; number && i < COUNT(keys); i++)
        if (keys[i].number == number)
            return keys[i].code;
    return 0;
}

uint32_t keyseq_from_kitty(uint32_t number)
{
    if (number - KEYSEQ_KITTY_F13 <= KEYCODE_LAST - F(13))
        return F(13) + number - KEYSEQ_KITTY_F13;
    if (keyseq_is_kitty_keypad(number))
        return kitty_keypad[number - KITTY_KEYPAD];
    if (number >= KITTY_FIRST && number <= KITTY_LAST)
        return 0; /* locks, modifiers and media keys */
    if (number == '\b')
        return KEYCODE_BACKSPACE;
    bool control = number == KEYCODE_TAB || number == KEYCODE_ENTER || number == KEYCODE_ESCAPE ||
                   number == KEYCODE_BACKSPACE;
    return control || key_is_character(number) ? number : 0;
}

bool keyseq_is_kitty_keypad(uint32_t number)
{
    return number - KITTY_KEYPAD < COUNT(kitty_keypad);
}

uint32_t keyseq_kitty_keypad(uint32_t code)
{
    for (size_t i = 0; i < COUNT(kitty_keypad); i++)
        if (kitty_keypad[i] == code)
            return KITTY_KEYPAD + i;
    return 0;
}

char keyseq_letter(uint32_t code)
{
    EACH (key, keys, COUNT(keys))
        if (key->code == code)
            return key->letter;
    return 0;
}

uint32_t keyseq_number(uint32_t code)
{
    EACH (key, keys, COUNT(keys))
        if (key->code == code)
            return key->number;
    return 0;
}
