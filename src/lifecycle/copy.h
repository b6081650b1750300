/* Making a branch from a branch, with its files as they are at that moment. */
#pragma once

#include "lifecycle/checkpoint.h"

/* Limits and network default to the source's. */
/* With a checkpoint, the copy has its files in place of those that the source has now. */
struct job *copy_branch(struct branch *source, const struct checkpoint *checkpoint,
                        const struct create_request *args, struct error *error);
