/* Turns input events into the bytes that a program in a pane has asked for. */
#pragma once

#include "term/input.h"

enum mouse_tracking { TRACK_NONE, TRACK_PRESS, TRACK_CLICK, TRACK_DRAG, TRACK_MOTION };
enum mouse_format { MOUSE_FORMAT_X10, MOUSE_FORMAT_UTF8, MOUSE_FORMAT_SGR, MOUSE_FORMAT_URXVT };

struct input_modes {
    bool application_cursor; /* DECCKM */
    bool application_keypad; /* DECKPAM */
    bool newline;            /* LNM: Enter sends CR LF */
    bool bracketed_paste;
    bool focus_events;
    uint8_t modify_other_keys; /* xterm's level, 0 to 2 */
    uint8_t kitty_flags;
    enum mouse_tracking mouse_tracking; /* modes 9, 1000, 1002, 1003 */
    enum mouse_format mouse_format;
};

/* Appends nothing for an event that the program has not asked for. */
void encode_event(const struct input_modes *modes, const struct input_event *event,
                  struct buf *out);
