/* Making a branch: from a template, which is built first if need be, and the user's checkout. */
#pragma once

#include "branch/branch.h"

/*
 * The name is taken at once. If the job fails, nothing of the branch is left. The first makes a
 * copy if `from` is BRANCH or BRANCH@LABEL; the second takes it for a template in any case.
 */
struct job *create_branch(struct core *core, const struct create_request *args,
                          struct error *error);
struct job *create_from_template(struct core *core, const struct create_request *args,
                                 struct error *error);
/* Makes the layers that such a branch would lie on, and no branch. */
struct job *create_layers(struct core *core, const struct create_request *args,
                          struct error *error);

struct branch *create_source(const struct core *core, const char *from, struct error *error);
/* A new branch in memory, if the name is valid and free. */
struct branch *create_reserve(struct core *core, const char *name, struct error *error);
/* Changes only the limits that `args` names. */
bool create_read_limits(const struct create_request *args, struct limits *limits,
                        struct error *error);
