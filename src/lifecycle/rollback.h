/*
 * Returning a branch's files to a checkpoint, which stays. Its git work is saved first, and the
 * files that it had go into the trash as a branch of their own. If either fails it refuses, unless
 * forced.
 */
#pragma once

#include "branch/branch.h"

/* Adds to a job in the branch's queue. */
void rollback_branch(struct job *job, struct branch *branch, const char *label, bool force);
