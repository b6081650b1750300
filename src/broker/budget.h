/*
 * Budgets of tokens. Branches that share one, as a task's attempts and a branch's copies do, each
 * store all of it under the same id, so it needs no record of its own and outlives any of them.
 */
#pragma once

#include "server/feature.h"

void budget_add_to_policy(const struct branch *branch, json_t *document); /* see meter.h */
void budget_charge(struct branch *branch, int64_t tokens); /* the caller has the branch saved */
void budget_join(struct branch *branch, const struct branch *other); /* before it is saved */

extern const struct feature budget_feature;
