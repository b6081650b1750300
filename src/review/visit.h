/*
 * Running commands in a branch whatever its status. A stopped one is started bare, and a paused one
 * is read in a copy, so that none of its processes runs. For jobs in the branch's queue.
 */
#pragma once

#include "branch/branch.h"

struct visit {
    struct branch *branch;
    struct branch *stand_in; /* the copy, if there is one */
};

void visit_begin(struct job *job, struct visit *visit); /* the caller has set `branch` */
struct link *visit_link(const struct visit *visit);
void visit_end(struct job *job, struct visit *visit); /* from a `finally` step */

/* Clones the branch's machine as `id`. A running branch is paused meanwhile. */
void visit_clone(struct job *job, struct branch *branch, const char *id);
