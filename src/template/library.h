/* The templates as the server has them: definitions, and the images built from them. */
#pragma once

#include "branch/core.h"
#include "template/recipe.h"

/* `project` is the folder that the user works in, or NULL. */
void library_load(const struct core *core, const char *project, struct catalog *catalog);
/* One object for each template. */
json_t *library_describe(const struct core *core, const char *project);
