/*
 * Taking a look at a branch's work: it is captured in the guest, fetched into the store with
 * object checks, and from then on read only there. The branch may have any status.
 */
#pragma once

#include "branch/branch.h"

/* By default, large uncommitted files stay in the branch, and the look makes no notes. */
struct sync_options {
    bool large;                /* take them all */
    const struct strv *wanted; /* or those at or below these paths; it must outlive the job */
    bool tells;                /* make a note of each kind of work that is not captured */
};

/* These add to a job in the branch's queue. `repos` must outlive the step, and is taken whole. */
void sync_repos(struct job *job, struct branch *branch, struct branch_repo *repos, size_t count);
/* All its own. branch->work's "left_out" then lists what git could not capture. */
void sync_branch(struct job *job, struct branch *branch);
void sync_branch_with(struct job *job, struct branch *branch, struct sync_options options);
/* The same, large files too, with a note for each other repository in it that has work, which
 * nothing saves. */
void sync_before_loss(struct job *job, struct branch *branch);

char *sync_name_some(const struct strv *names); /* for a note: "a, b and 3 more" */

/*
 * A guest can hang, and a job that waits for it holds up the branch's queue. So jobs that wait
 * for one are marked, and whatever matters more cancels those of a rank or below.
 */
enum sync_rank { SYNC_BACKGROUND, SYNC_ASKED };
void sync_mark(struct job *job, const struct branch *branch, enum sync_rank rank);
void sync_interrupt(const struct branch *branch, enum sync_rank rank, const char *why);
