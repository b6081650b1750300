/* What surrounds every view: the tab bar, the hint bar, and the list of what follows the prefix. */
#pragma once

#include "ui/core/app.h"

void bars_draw_top(struct app *app, struct canvas canvas);
void bars_click(struct app *app, int col); /* in the tab bar */
void bars_draw_hints(struct app *app, struct canvas canvas);
void bars_draw_choices(struct app *app, const struct context *context);
