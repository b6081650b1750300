/* DATA/branches/ID.json. A branch exists from when its record is written until it is removed. */
#pragma once

#include "branch/branch.h"

/* The record lands in the background (base/saver.h). The second makes the step wait for that. */
bool branch_save(const struct branch *branch, struct error *error);
bool branch_save_in(struct job *job, const struct branch *branch);
void branch_free_stored(struct branch *branch); /* for branch_free() */
bool branch_forget(const struct branch *branch, struct error *error);
/* An unlisted branch with all that the record of this one holds. */
struct branch *branch_copy(const struct branch *branch, const char *id);
/* A record that cannot be read is noted in the core, and hides no other. */
bool branch_load_all(struct core *core, struct error *error);
/* For a change of settings, which must neither write the record too early nor bring it back. */
bool branch_save_if_recorded(const struct branch *branch, struct error *error);
