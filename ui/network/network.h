/* A branch's network: what is held for the user to decide, over its live log. */
#pragma once

#include "ui/core/app.h"
#include "ui/widgets/phrase.h"

void network_open(struct app *app, const char *branch);
struct view *network_embed(struct app *app, const char *branch); /* only to look at */

extern const struct context network_context;
/* Adds its tokens, against its budget, and its subscriptions' rate limits. */
void network_say_usage(const struct branch_listing *branch, struct phrase *phrase);
