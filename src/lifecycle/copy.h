/* Making a branch from a branch, with its files as they are at that moment. */
#pragma once

#include "branch/branch.h"

/* Limits and network default to the source's. */
struct job *copy_branch(struct branch *source, const struct create_request *args,
                        struct error *error);
