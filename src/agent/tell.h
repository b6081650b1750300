/* Text for an agent, which must reach nothing else. */
#pragma once

#include "agent/messages.h"
#include "pane/panes.h"

/* Pastes the text into the pane, and may press Enter, if an agent there takes it now. */
struct job *tell_job(const struct pane *pane, const struct tell_request *args, struct error *error);
