/*
 * Keeping the stores small. Each look that finds something new adds a pack, and the next look
 * leaves the uncommitted part of it unreachable.
 */
#pragma once

#include "branch/branch.h"

/* If the store has gathered many packs, a job of its own drops what has been unused for an hour. */
void store_gc_if_due(struct core *core, const struct branch_repo *repo);
/*
 * Drops all that no ref reaches, from every store; with `dry_run` it only measures that. Sets the
 * "count" of stores that have any, and its "size", in `item`, which must outlive the step.
 */
void store_reclaim(struct job *job, struct core *core, bool dry_run, json_t *item);
