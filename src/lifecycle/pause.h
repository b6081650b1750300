/* Pausing a branch and letting it go on, as part of the current step of a job in its queue. */
#pragma once

#include "branch/branch.h"

/* `reason` completes "it was paused because"; NULL if the user asked. Listings show it. */
void pause_branch(struct job *job, struct branch *branch, const char *reason);
void pause_end(struct job *job, struct branch *branch);
