/*
 * Running commands in a branch whatever its status. A stopped one is started bare, and a paused one
 * is read in a copy, so that none of its processes runs. For jobs in the branch's queue.
 */
#pragma once

#include "branch/branch.h"

struct maintenance {
    struct branch *branch;
    struct branch *stand_in; /* the copy, if there is one */
};

void maintenance_begin(struct job *job,
                       struct maintenance *maintenance); /* the caller has set `branch` */
struct link *maintenance_link(const struct maintenance *maintenance);
void maintenance_end(struct job *job, struct maintenance *maintenance); /* from a `finally` step */

/* An internal copy of the branch's machine, or of one of its checkpoints, only to be read. */
struct branch *maintenance_stand_in(struct job *job, const struct branch *branch,
                                    const char *source);
void maintenance_drop(struct job *job, struct branch *stand_in); /* NULL is allowed */
