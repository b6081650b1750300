/* A branch's network: what is held for the user to decide, over its live log. */
#pragma once

#include "ui/core/app.h"

void network_open(struct app *app, const char *branch);
struct view *network_embed(struct app *app, const char *branch); /* only to look at */

extern const struct context network_context;
