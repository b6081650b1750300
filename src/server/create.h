/* Making a branch: from a template, which is built first if need be, and the user's checkout. */
#pragma once

#include "branch/branch.h"

/*
 * `args` are those of "branch.create": name, from, host, no_start, inbox; folder, where the user is
 * or the checkout that they named, with needs_repo or no_repo; and the limits and network, as the
 * user typed them, so that every client gets the same checks. The name is taken at once. If the job
 * fails, nothing of the branch is left.
 */
struct job *create_branch(struct core *core, const json_t *args, struct error *error);

/* A new branch in memory, if the name is valid and free. */
struct branch *create_reserve(struct core *core, const char *name, struct error *error);
/* Changes only the limits that `args` names. */
bool create_read_limits(const json_t *args, struct limits *limits, struct error *error);
bool create_read_member(const json_t *args, struct branch *branch, struct error *error);
