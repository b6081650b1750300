/* Making a branch from a branch, with its files as they are at that moment. */
#pragma once

#include "branch/branch.h"

/* `args` are those of "branch.create". Limits and network default to the source's. */
struct job *offshoot_create(struct branch *source, const json_t *args, struct error *error);
