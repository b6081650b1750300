/* Follows names from one definition to another, for recipe.c. */
#pragma once

#include "template/recipe.h"

/* Sets recipe->chain. */
bool resolve_chain(struct recipe *recipe, const struct catalog *catalog, struct diagnostics *found);
/*
 * Adds to recipe->installs what `layer` needs and its ancestors have not installed, dependencies
 * first. `layer` may be a tool, to check it: its parameters then need no values.
 */
void resolve_tools(struct recipe *recipe, const struct catalog *catalog,
                   const struct definition *layer, struct diagnostics *found);
