/* A branch's processes, as top shows them. */
#pragma once

#include "ui/core/app.h"

void processes_open(struct app *app, const char *branch);
struct view *processes_embed(struct app *app, const char *branch); /* only to look at */

extern const struct context processes_context;
