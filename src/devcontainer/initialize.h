/* A dev container's initializeCommand, which runs on the host. */
#pragma once

#include "base/job.h"
#include "template/recipe.h"

/* As part of the current step, for a recipe that has been approved. */
void devcontainer_initialize(struct job *job, const struct recipe *recipe);
