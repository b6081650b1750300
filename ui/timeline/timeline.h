/* A branch's timeline: its turns, and the agent's screen at the one under the cursor. */
#pragma once

#include "ui/core/app.h"

void timeline_open(struct app *app, const char *branch);
struct view *timeline_embed(struct app *app, const char *branch); /* only to look at */

extern const struct context timeline_context;
