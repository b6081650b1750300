/* Making a branch: from a template, which is built first if need be, and the user's checkout. */
#pragma once

#include "branch/branch.h"

struct create_options {
    const char *name;
    const char *source; /* a template */
    const char *folder; /* where the user is, or the checkout that they named; or NULL */
    bool needs_repo;    /* `folder` must be in a git checkout */
    enum network_mode network;
    struct limits limits;
    bool start;
};

/* The name is taken at once. If the job fails, nothing of the branch is left. */
struct job *create_branch(struct core *core, const struct create_options *options,
                          struct error *error);
