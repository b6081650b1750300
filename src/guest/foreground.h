/* Describes a terminal's foreground programs, leaving out long arguments such as prompts. */
#pragma once

#include "guest/tmux.h"

/*
 * Appends lines, as program.h has them, for the foreground group of the terminal whose master is
 * `pty` and whose first program is `first`. The group's leader comes first, and parents before
 * their children. Then come the programs in front on a terminal that one of those passes through,
 * as sudo and script do. Those of each pane of a tmux follow a line that starts with a blank:
 *
 *      tmux LEFT TOP COLS ROWS SHOWN FOCUSED TITLE
 *
 * `tmux` is kept from one call to the next. Returns the process whose folder the user is in.
 */
pid_t foreground_describe(int pty, pid_t first, struct tmux *tmux, struct buf *out);
