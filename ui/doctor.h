/* doctor's checks of what only the dashboard's program knows: themes, keymaps and the review. */
#pragma once

#include "base/paths.h"

/* Prints the findings as a JSON array. */
int ui_doctor(const struct paths *paths);
