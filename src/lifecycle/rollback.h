/*
 * Returning a branch's files to a checkpoint, which stays. Its git work is saved first, and the
 * files that it had go into the trash as a branch of their own. If either fails it refuses, unless
 * forced.
 */
#pragma once

#include "lifecycle/checkpoint.h"

/* Adds to a job in the branch's queue. */
void rollback_branch(struct job *job, struct branch *branch, const char *label, bool force);
/* Only replaces a stopped branch's files, for a caller that has kept them in a checkpoint. */
void rollback_files(struct job *job, struct branch *branch, const struct checkpoint *checkpoint);
