/* Files compiled into the program, by their path in the source tree: ASSETS in the makefiles. */
#pragma once

#include <stddef.h>

struct asset {
    const char *name;
    const char *data; /* a NUL follows the content */
    const char *end;
};

extern const struct asset asset_table[]; /* ends with a NULL name */

const struct asset *asset_find(const char *name); /* NULL if there is none */
const char *asset_text(const char *name);         /* the name must exist */
