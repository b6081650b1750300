/* A new branch from an entry of a timeline, with the agent in its conversation as it stood then. */
#pragma once

#include "timeline/timeline.h"

/* The result has the "branch", and the agent's "pane". */
struct job *fork_branch(struct branch *source, const struct turn_request *args,
                        struct error *error);
