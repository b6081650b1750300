/*
 * Checkpoints: copies of all of a branch's files, kept as machines that never start and listed in
 * its settings. Those that take a job add to one in the branch's queue.
 */
#pragma once

#include "branch/branch.h"

struct checkpoint {
    const char *label, *created, *machine;
    json_t *bases; /* each repository's; null where it had none */
};
CODEC(checkpoint, FIELD(label), FIELD(created), FIELD(machine), FIELD(bases));

extern const struct setting checkpoints_setting;

/* Without a label it gets the next free number. The result's "label" has it. */
void checkpoint_take(struct job *job, struct branch *branch, const char *label);
void checkpoint_remove(struct job *job, struct branch *branch, const char *label);
/* Valid until the branch's checkpoints change. */
const struct checkpoint *checkpoint_find(const struct branch *branch, const char *label,
                                         struct error *error);
void checkpoint_machines(const struct branch *branch, struct strv *ids);
json_t *checkpoint_list(const struct branch *branch); /* label, created; oldest first */
