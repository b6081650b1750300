/* Pasting host files or the clipboard's image into a pane: its branch gets them, as paths. */
#pragma once

#include "pane/messages.h"
#include "pane/panes.h"

struct job *paste_job(struct pane *pane, const struct paste_request *args, struct error *error);
