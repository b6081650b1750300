/* Compose's $NAME and ${NAME:-DEFAULT}, where no variable is set. */
#pragma once

#include <stdbool.h>

/* Sets *incomplete, which may be NULL, if one has no default. The caller frees the result. */
char *interpolate(const char *text, bool *incomplete);
