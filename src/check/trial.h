/*
 * Trying merged work in a fresh branch. That is an ordinary one, so it can be watched and kept; but
 * the checkout gets no remote for it, and nothing of it is saved.
 */
#pragma once

#include "check/merge.h"
#include "check/messages.h"

extern const struct setting trial_setting;

/*
 * Adds the steps to `result`; one that fails is no error. The fresh branch is like the one that
 * `first` is from. The arguments must outlive the step.
 */
void trial_run(struct job *job, const struct work *first, const struct merged_work *merged,
               const struct check_request *args, struct check_result *result);
void trial_remove_leftovers(struct core *core); /* of a server that was killed */
