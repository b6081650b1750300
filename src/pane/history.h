/*
 * The files in which panes' processes keep their history: DATA/pane-history/ID. The server only
 * opens and removes them, and leaves reading to those confined processes (term/history_file.h).
 */
#pragma once

#include "pane/panes.h"

/* For the process that is about to start. -1 if history is not to be kept, or cannot be. */
int pane_history_open(const struct pane *pane);
