/*
 * Taking a look at a branch's work: it is captured in the guest, fetched into the store with
 * object checks, and from then on read only there. These add to a job in the branch's queue.
 */
#pragma once

#include "branch/branch.h"

/*
 * One repository, of a branch that may be stopped. Adds to `left_out`, unless it is NULL, the
 * paths whose content could not be captured. `repo` must outlive the job's step.
 */
void sync_repo(struct job *job, struct branch *branch, const struct branch_repo *repo,
               struct strv *left_out);

/*
 * Every repository; then counts the work into branch->work and the job's result "work":
 * files, added and removed since the base; unfetched commits; whether uncommitted work is
 * unfetched; and left_out.
 */
void sync_branch(struct job *job, struct branch *branch);
void sync_recount(struct job *job, struct branch *branch); /* the same, without a new look */
/* "2 commits and uncommitted changes", or NULL if nothing would be lost with the branch. */
char *sync_describe_unfetched(const json_t *work);
