/* Naming the program that a command line runs, however it was packaged. Pure. */
#pragma once

#include "base/buf.h"

/*
 * Appends a line: the program's name without its folder, or its script's if it is an interpreter,
 * and then the arguments up to any "--" that are single short words. If the program has a plainer
 * name, by its path or that of `executable`, a second line has that. `arguments` is the content of
 * /proc/PID/cmdline, and a NUL must follow it. `executable` may be NULL.
 */
void program_add_lines(const char *arguments, size_t length, const char *executable,
                       struct buf *out);
