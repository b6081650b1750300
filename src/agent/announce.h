/* Telling scripts and the user what has become of a pane's agent. */
#pragma once

#include "pane/panes.h"

/* Emits an event if the agent differs from its last; notifies if it has come to want the user. */
void announce_agent(struct pane *pane);
