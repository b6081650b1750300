/*
 * The user's terminal, lent in raw mode to a program in a branch. It comes back as it was, however
 * this process ends: a second one waits beside it, in case it is killed.
 */
#pragma once

#include <stddef.h>

struct raw_terminal;

struct raw_terminal *raw_terminal_open(void); /* NULL if stdin is no terminal */
/* Each of these does nothing for NULL. Output is to be noted before it is written. */
void raw_terminal_note(struct raw_terminal *terminal, const char *bytes, size_t length);
void raw_terminal_close(struct raw_terminal *terminal);
