/* DATA/branches/ID.json. A branch exists from when its record is written until it is removed. */
#pragma once

#include "branch/branch.h"

bool branch_save(const struct branch *branch, struct error *error);
bool branch_forget(const struct branch *branch, struct error *error);
/* A record that cannot be read is noted in the core, and hides no other. */
bool branch_load_all(struct core *core, struct error *error);
