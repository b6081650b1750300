/*
 * A "look" at a branch's work captures it in the guest and fetches it into the store, with object
 * checks. From then on it is read only there. The branch may have any status.
 */
#pragma once

#include "branch/branch.h"

/* By default, large uncommitted files stay in the branch, and the look makes no notes. */
struct sync_options {
    bool large;                /* take them all */
    const struct strv *wanted; /* or those at or below these paths; it must outlive the job */
    bool add_notes;            /* make a note of each kind of work that is not captured */
};

/* These add to a job in the branch's queue. `repos` must outlive the step, and is taken whole. */
void sync_repos(struct job *job, struct branch *branch, struct branch_repo *repos, size_t count);
/* All its own. count_summary()'s `left_out` then lists what git could not capture. */
void sync_branch(struct job *job, struct branch *branch);
void sync_branch_with(struct job *job, struct branch *branch, struct sync_options options);
/* The same with large files, and a note for each other repository in it that has work. */
void sync_before_loss(struct job *job, struct branch *branch);

/* Notes a commit that was sent to the branch. The base moves there once the work contains it. */
extern const struct setting pushed_setting;
void sync_note_push(struct branch *branch, const struct branch_repo *repo, const char *commit);
