/* Subscriptions' rate limits in the branches' listings, as responses last reported them. */
#pragma once

#include "branch/branch.h"

/* Takes note of BROKER_LIMITS, also for the other branches that have used the same account. */
void allowance_hear(struct branch *branch, const json_t *message);
void allowance_expire(struct core *core); /* drops those whose stretch of time is over */
