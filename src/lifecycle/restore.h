/* Bringing a branch back from the trash. */
#pragma once

#include "branch/branch.h"
#include "lifecycle/messages.h"

/* It starts if it was running. The result's "branch" describes it. */
struct job *restore_start(struct core *core, const struct restore_request *args,
                          struct error *error);
