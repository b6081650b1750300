/* Text for an agent, which must reach nothing else. */
#pragma once

#include "server/panes.h"

struct server;

/* Pastes "text" into the pane, and with "submit" presses Enter, if an agent there takes it now. */
struct job *tell_job(struct server *server, const struct pane *pane, const json_t *args,
                     struct error *error);
