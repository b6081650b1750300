/* The pane process: one terminal, confined, between a PTY and any number of viewers. */
#pragma once

/* `coppice __pane COLS ROWS HISTORY SAVED`, with a listening socket at PANE_LISTEN_FD. If SAVED is
 * 1, its history's file is at PANE_HISTORY_FD. */
int pane_main(int argc, char **argv);
