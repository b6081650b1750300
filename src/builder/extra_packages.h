/* The user's own packages, as a cached layer on whichever template a branch is made from. */
#pragma once

#include "branch/branch.h"
#include "template/recipe.h"

/* As derived_use(). Does nothing without packages. */
void extra_packages_use(struct job *job, struct branch *branch, const struct recipe *recipe,
                        const struct packages *packages);
