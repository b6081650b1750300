/* The user's terminal: what it can do, and taking it over and giving it back. */
#pragma once

#include "base/error.h"
#include "term/input.h"

#include <sys/ioctl.h>
#include <termios.h>

enum colour_depth { DEPTH_NONE, DEPTH_8, DEPTH_16, DEPTH_256, DEPTH_RGB };

struct abilities {
    enum colour_depth depth;
    bool utf8;
    bool italic;
    bool styled_underline;
    bool modern; /* it passes over private modes and strings that it does not know */
};

/* What is switched on only while it is needed. {0} is how the terminal is found and left. */
struct tty_wishes {
    bool keypad;   /* the application keypad */
    bool all_keys; /* kitty's report of every key with its place on the keyboard */
    uint32_t cursor_colour;
};

struct tty {
    struct abilities abilities;
    struct termios saved;
    char *enter, *leave;
    struct tty_wishes wishes;

    /* What the terminal has said of itself. */
    bool has_kitty_keys;
    struct cell_size cell_size;
    struct outer_colours colours;
    struct outer_colours arriving; /* the same, until the last of a round of answers */
    bool colours_answered, colours_changed, cell_size_changed; /* until they are passed on */
    struct winsize measured; /* when the size of a cell was last looked for */
};

/* Starts ncurses, which draws off screen and never touches the terminal itself. */
bool tty_open(struct tty *tty, struct error *error);
void tty_close(struct tty *tty);
void tty_enter(const struct tty *tty);
void tty_leave(const struct tty *tty);
void tty_write(const char *bytes, size_t length);
void tty_size(int *cols, int *rows);
void tty_wish(struct tty *tty, struct tty_wishes wishes);
void tty_measure_cells(struct tty *tty); /* anew, if the window has changed */
/* Sees every event, and returns whether it was the terminal's report on itself. */
bool tty_hear(struct tty *tty, const struct input_event *event);

/*
 * Forks, and returns in the child. The parent only waits, to give the terminal back if the child
 * is killed or crashes, and the child gets SIGTERM if the parent is killed.
 */
void tty_guard(const struct tty *tty);
