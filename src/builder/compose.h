/* A template's Compose services, which run as containers inside each branch. */
#pragma once

#include "branch/branch.h"
#include "template/recipe.h"

/* As part of the current step, in a build's machine. `failure` is as in build_machine_run(). */
void compose_install(struct job *job, struct branch *machine, const struct recipe *recipe,
                     struct error *failure);
