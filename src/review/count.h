/* Summing up the work found at the last look: how much there is, and what the checkout lacks. */
#pragma once

#include "branch/branch.h"
#include "review/messages.h"

/* For a job in the branch's queue. Its result gets the summary as "work", and as text "unfetched".
 */
void count_work(struct job *job, struct branch *branch);
struct work_summary *count_summary(const struct branch *branch); /* zero until the first look */
void count_forget(struct branch *branch);

/* The lines that differ between two commits: one step lists them, and a later one adds them up. */
void count_list_lines(struct job *job, const struct core *core, const struct branch_repo *repo,
                      struct commit_pair pair, struct buf *listing);
void count_add_up_lines(struct buf *listing, struct work_totals *totals);
