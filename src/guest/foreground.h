/* Describes a terminal's foreground programs, leaving out long arguments such as prompts. */
#pragma once

#include "base/buf.h"

#include <sys/types.h>

/*
 * Appends a line for the process, and for a few of its descendants, parents first. A line is the
 * program's name without its folder, or its script's if it is an interpreter, and then the
 * arguments up to any "--" that are single short words.
 */
void foreground_describe(pid_t pid, struct buf *out);
/* One such line, from the content of /proc/PID/cmdline. A NUL must follow that. */
void foreground_add_line(const char *arguments, size_t length, struct buf *out);
