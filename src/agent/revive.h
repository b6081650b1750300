/*
 * Running again what a pane lost when its branch stopped: its agent, in the same conversation, or
 * else its command. What was typed into its shell is only reported, since the variables, pipes and
 * redirections that went with it are not known.
 */
#pragma once

#include "lifecycle/messages.h"
#include "pane/panes.h"

/* What the pane has already lost stays lost. With `all`, so will what runs in it now. */
void revive_forget(struct pane *pane, bool all);
/* Adds to `outcome` what revive_pane() would do, taking the pane as stopped if its branch is. */
void revive_preview(const struct pane *pane, bool continues, struct branch_outcome *outcome);
/*
 * Part of the current step, once the branch is usable. With `continues`, an agent that was in a
 * turn is told to go on. `outcome` must outlive the step; the step itself does not fail.
 */
void revive_pane(struct job *job, struct pane *pane, bool continues,
                 struct branch_outcome *outcome);
