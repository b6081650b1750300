/* Sending the checkout's newer commits into a branch. */
#pragma once

#include "branch/branch.h"

/* For a job in the branch's queue. Its result lists each repository under "pushed". */
void push_branch(struct job *job, struct branch *branch, bool rebase);
/* For a new copy of a branch. The first rebases it; what cannot be done is only a note. */
void push_catch_up(struct job *job, struct branch *branch);
void push_mention_lag(struct job *job, const struct branch *branch);
