/* What can be done from anywhere: the help, the command palette, and changing the settings. */
#pragma once

#include "ui/core/app.h"

void help_open(struct view *view, int argument);
void help_open_palette(struct view *view, int argument);
void help_reload(struct view *view, int argument);

extern const struct context global_context;
