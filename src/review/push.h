/* Sending the checkout's newer commits into a branch, as host/GIT-BRANCH, and merging them. */
#pragma once

#include "branch/branch.h"

/* For a job in the branch's queue. The result's "pushed" lists {path, ref, merged, outcome}. */
void push_branch(struct job *job, struct branch *branch);
