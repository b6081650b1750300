/*
 * Checkpoints: copies of all of a branch's files, kept as machines that never start and listed in
 * its settings. Those that take a job add to one in the branch's queue.
 */
#pragma once

#include "branch/branch.h"

/* Without a label it gets the next free number. The result's "label" has it. */
void checkpoint_take(struct job *job, struct branch *branch, const char *label);
/* Saves the branch's work first, and refuses if that fails, unless forced. The checkpoint stays. */
void checkpoint_roll_back(struct job *job, struct branch *branch, const char *label, bool force);
void checkpoint_remove(struct job *job, struct branch *branch, const char *label);
void checkpoint_remove_all(struct job *job, struct branch *branch); /* leaves the list as it is */
json_t *checkpoint_list(const struct branch *branch); /* label, created; oldest first */
