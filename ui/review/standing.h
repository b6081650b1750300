/* How a branch stands: its conflicts, how far behind it is, its check and its pull request. */
#pragma once

#include "ui/core/app.h"
#include "ui/widgets/phrase.h"

/* The first is for a table, and leaves out the check. */
void standing_say_short(const struct app *app, const struct branch_listing *branch,
                        struct phrase *phrase);
void standing_say_long(const struct app *app, const struct branch_listing *branch,
                       struct phrase *phrase);
/* The first with the check; and the second for a frame, returning the column after it. */
void standing_draw_short(const struct app *app, const struct branch_listing *branch,
                         struct canvas canvas);
int standing_draw_long(const struct app *app, const struct branch_listing *branch,
                       struct canvas canvas, int col);
