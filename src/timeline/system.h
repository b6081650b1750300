/* What one turn changed outside the repositories. */
#pragma once

#include "timeline/timeline.h"

/* For a job in the branch's queue. The result is as system_diff()'s. */
void system_of_turn(struct job *job, struct branch *branch, const struct turn_request *args);
