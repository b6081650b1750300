/* Summing up the work found at the last look: how much there is, and what the checkout lacks. */
#pragma once

#include "branch/branch.h"
#include "review/messages.h"

/* For a job in the branch's queue. Its result gets the summary as "work", and as text "unfetched".
 */
void count_work(struct job *job, struct branch *branch);
struct work_summary *count_summary(const struct branch *branch); /* zero until the first look */
void count_forget(struct branch *branch);
