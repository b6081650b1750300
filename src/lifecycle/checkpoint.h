/*
 * Checkpoints: all of a branch's files at one moment, kept by its engine and listed in its
 * settings. Those that take a job add to one in the branch's queue.
 */
#pragma once

#include "branch/branch.h"

struct checkpoint {
    const char *label, *created;
    const char *machine; /* NULL for a turn whose files were not kept */
    json_t *bases;       /* each repository's; null where it had none */
    json_t *turn;        /* what the timeline keeps with one of its own; NULL for a user's */
};
CODEC(checkpoint, FIELD(label), FIELD(created), FIELD(machine), FIELD(bases), IF_SET(turn));

struct checkpoints {
    struct checkpoint *checkpoints; /* oldest first */
    size_t count;
};

extern const struct setting checkpoints_setting, followed_setting;

/* What these two return is valid until the branch's checkpoints change. */
struct checkpoints *checkpoints_of(const struct branch *branch);
/* A user's comes before the timeline's of the same label. */
const struct checkpoint *checkpoint_find(const struct branch *branch, const char *label,
                                         struct error *error);
/* The label of the timeline's checkpoint from which the branch's files go on, or NULL. */
char **checkpoint_followed(const struct branch *branch);
void checkpoint_machines(const struct branch *branch, struct strv *ids);
json_t *checkpoint_list(const struct branch *branch); /* the user's: label and created */

/* Without a label it gets the next free number. The result's "label" has it. */
void checkpoint_take(struct job *job, struct branch *branch, const char *label);
void checkpoint_remove(struct job *job, struct branch *branch, const char *label);

/* The parts of those two. */
char *checkpoint_new_machine(const struct branch *branch); /* an id to clone the branch as */
/* Lists and saves it, with the time and the bases as they are now. False if it could not. */
bool checkpoint_add(struct job *job, struct branch *branch, const struct checkpoint *entry);
/* These delete the files of those that are not listed; the second after a crash. */
void checkpoint_trim(struct job *job, struct branch *branch);
void checkpoint_recover(struct core *core);
