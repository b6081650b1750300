/* Bringing a branch back from the trash. */
#pragma once

#include "branch/branch.h"

/*
 * `args` have "branch", a name from the list of what is saved, which it also comes back under
 * unless "as" gives another. It starts if it was running, but not with "no_start". The result's
 * "branch" describes it.
 */
struct job *restore_start(struct core *core, const json_t *args, struct error *error);
