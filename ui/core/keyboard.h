/* Reads the terminal, and routes each event: through the prefix and the keymap, to the top view. */
#pragma once

#include "ui/core/app.h"

struct keyboard *keyboard_new(struct app *app);
void keyboard_free(struct keyboard *keyboard);

/* Keeps what is typed waiting, for a moment at most, until the place for it exists. */
void keyboard_hold(struct app *app);
void keyboard_release(struct app *app);

/* The top view's contexts, ending with NULL. */
void keyboard_contexts(struct app *app, const struct context *contexts[VIEW_MAX_CONTEXTS + 1]);
bool keyboard_prefixed(const struct app *app);
struct key keyboard_last_key(const struct app *app);
bool keyboard_shows_choices(const struct app *app); /* what can follow the prefix, after a pause */

extern const struct context root_context; /* applies everywhere, after the view's own */
