/*
 * What a dev container with `host: true` takes from the host when a branch is made. `environment`
 * is that of the user's command, as environment_find() has it, or NULL. The recipe has been
 * approved.
 */
#pragma once

#include "branch/branch.h"
#include "template/recipe.h"

/* As part of the current step, runs initializeCommand. */
void devcontainer_initialize(struct job *job, const struct recipe *recipe,
                             const json_t *environment);
bool devcontainer_takes_variables(const struct recipe *recipe);
/* As part of the current step, gives a branch the values for ${localEnv:NAME}, if it takes any. */
void devcontainer_send_variables(struct job *job, struct branch *branch,
                                 const struct recipe *recipe, const json_t *environment);
