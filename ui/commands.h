/* What can be done from anywhere: the help, the command palette, and changing the settings. */
#pragma once

#include "ui/app.h"

void commands_help(struct view *view, int argument);
void commands_palette(struct view *view, int argument);
void commands_reload(struct view *view, int argument);
void commands_quit(struct view *view, int argument);
