/* Adding entries to a timeline. */
#pragma once

#include "timeline/timeline.h"

/* The feature's hooks, which notice that an agent has started or has finished a turn. */
bool entry_open(struct core *core, struct error *error);
void entry_branch_changed(struct branch *branch);

/* For a job in the branch's queue. It fails unless the files are kept. `session` is copied. */
void entry_before_rewind(struct job *job, struct branch *branch,
                         const struct agent_session *session, const char *screen);
