/* Returning a branch to an entry of its timeline, after adding one that undoes that. */
#pragma once

#include "timeline/timeline.h"

/* For a job in the branch's queue. The result has the entry's "label", and the agent's "pane". */
void rewind_branch(struct job *job, struct branch *branch, const struct turn_request *args);
