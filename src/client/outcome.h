/* Saying what became of a branch when everything was stopped, or brought back. */
#pragma once

#include "lifecycle/messages.h"

/* Adds a line for each of its agents and commands, and for each that did not come back. */
void outcome_add_details(const struct branch_outcome *outcome, struct strv *lines);
bool outcome_is_good(const struct branch_outcome *outcome);
