/* Turns the bytes that the user's terminal sends into events. Pure: the caller reads and times. */
#pragma once

#include "term/key.h"
#include "term/palette.h"

enum mouse_action { MOUSE_PRESS, MOUSE_RELEASE, MOUSE_MOVE };
enum mouse_button {
    MOUSE_LEFT,
    MOUSE_MIDDLE,
    MOUSE_RIGHT,
    MOUSE_NO_BUTTON,
    MOUSE_WHEEL_UP,
    MOUSE_WHEEL_DOWN,
    MOUSE_WHEEL_LEFT,
    MOUSE_WHEEL_RIGHT,
};

struct mouse {
    int32_t action; /* enum mouse_action; a drag is a move with a button */
    int32_t button; /* enum mouse_button */
    uint32_t mods;
    int32_t col, row; /* from 0 */
};

enum input_kind {
    INPUT_KEY,
    INPUT_PASTE,
    INPUT_MOUSE,
    INPUT_FOCUS,
    /* The rest are what the terminal reports about itself. */
    INPUT_COLOUR,
    INPUT_SCHEME,
    INPUT_CELL_SIZE,
    INPUT_KITTY, /* it has kitty's keyboard protocol */
};

struct input_event {
    enum input_kind kind;
    struct key key;
    struct mouse mouse;
    const char *paste; /* the whole paste, without its brackets; valid during the callback */
    size_t paste_length;
    bool focused;
    int colour; /* its index in a palette */
    uint32_t rgb;
    enum scheme scheme;
    struct cell_size cell_size;
};

struct input;
typedef void input_fn(void *user, const struct input_event *event);

struct input *input_new(input_fn *on_event, void *user);
void input_free(struct input *input);
/* Answers to queries that are not listed above are dropped, never taken for keys. */
void input_feed(struct input *input, const char *bytes, size_t length);
/* How many ms to wait for the rest of a sequence before input_flush(); -1 if none is open. */
int input_patience(const struct input *input);
/* Takes what is pending as complete: a lone ESC becomes the Escape key. */
void input_flush(struct input *input);
