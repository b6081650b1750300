/* How a branch stands: its conflicts, how far behind it is, its check and its pull request. */
#pragma once

#include "ui/core/app.h"

/* Each returns the column after it. The first is for a table, and only measures on a {0} canvas. */
int standing_draw_short(const struct app *app, const struct branch_listing *branch,
                        struct canvas canvas);
int standing_draw_long(const struct app *app, const struct branch_listing *branch,
                       struct canvas canvas, int col);
