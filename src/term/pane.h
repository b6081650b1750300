/* The pane process: one terminal, confined, between a PTY and any number of viewers. */
#pragma once

/* `coppice __pane COLS ROWS HISTORY`, with a listening socket at PANE_LISTEN_FD. */
int pane_main(int argc, char **argv);
