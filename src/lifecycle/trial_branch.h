/* Trying whether branches work here, by booting one that nobody sees and removing it again. */
#pragma once

#include "branch/branch.h"

/* Adds a finding to `findings` during the current step, which it does not fail. */
void trial_branch_run(struct job *job, struct core *core, json_t *findings);
