/* What network a branch gets. */
#pragma once

#include "branch/branch.h"
#include "template/recipe.h"

/*
 * Sets a new machine's network, before its first start. `args` are those of "branch.create", or
 * NULL for a build's machine. `recipe` is its template's, or NULL if it is a copy of another
 * branch, whose mode and settings it already has.
 */
bool egress_choose(struct branch *branch, const json_t *args, const struct recipe *recipe,
                   struct error *error);
