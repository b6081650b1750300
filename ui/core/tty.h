/* The user's terminal: what it can do, and taking it over and giving it back. */
#pragma once

#include "base/error.h"

#include <termios.h>

enum colour_depth { DEPTH_NONE, DEPTH_8, DEPTH_16, DEPTH_256, DEPTH_RGB };

struct abilities {
    enum colour_depth depth;
    bool utf8;
    bool italic;
    bool styled_underline;
    bool modern; /* it passes over private modes and strings that it does not know */
};

struct tty {
    struct abilities abilities;
    struct termios saved;
    char *enter, *leave;
};

/* Starts ncurses, which draws off screen and never touches the terminal itself. */
bool tty_open(struct tty *tty, struct error *error);
void tty_close(struct tty *tty);
void tty_enter(const struct tty *tty);
void tty_leave(const struct tty *tty);
void tty_write(const char *bytes, size_t length);
void tty_size(int *cols, int *rows);

/*
 * Forks, and returns in the child. The parent only waits, to give the terminal back if the child
 * is killed or crashes, and the child gets SIGTERM if the parent is killed.
 */
void tty_guard(const struct tty *tty);
