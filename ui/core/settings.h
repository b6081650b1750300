/* Checking the user's themes and keymaps without a terminal. app.h has what loads them. */
#pragma once

#include "base/paths.h"

#include <jansson.h>

/* Adds doctor's findings: on the theme and the keymap in use, and on any other that is broken. */
void settings_check(const struct paths *paths, json_t *findings);
