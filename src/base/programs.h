/*
 * Coppice's programs besides `coppice` itself. Each links only the libraries that it needs, so that
 * a command starts quickly and a pane stays small. They lie beside `coppice` in a build folder, and
 * in libexec/coppice once installed.
 */
#pragma once

#include "base/paths.h"

/* The caller frees the path. */
char *programs_find(const struct paths *paths, const char *name, struct error *error);
/*
 * For the server: opens the programs that it runs, and sets `paths` to go by those descriptors. So
 * after an upgrade it still runs those of its own release.
 */
bool programs_pin(struct paths *paths, struct error *error);
/* For each main(): names the process for its role, the first argument. Returns that, or "". */
const char *programs_begin(int argc, char **argv);
