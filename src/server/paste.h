/* Pasting host files or the clipboard's image into a pane: its branch gets them, as paths. */
#pragma once

#include "server/panes.h"

/*
 * Arguments: "paths", which are absolute; or "clipboard", which is "image" or "any", with the
 * client's "env", to find its display. The result "pasted" lists the paths as the pane got them.
 */
struct job *paste_job(struct pane *pane, const json_t *args, struct error *error);
