/* Building templates. A build replaces a template only when it has succeeded. */
#pragma once

#include "branch/core.h"

/* Starts a job that builds the template, or returns the one that is already doing so. */
struct job *build_start(struct core *core, const char *name, struct error *error);
