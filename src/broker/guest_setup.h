/* Tells a branch's helper what its guest needs to use the broker: see LINK_EGRESS. */
#pragma once

#include "branch/branch.h"

/* Whether the broker has anything to do for the branch in its present state. */
bool guest_setup_is_needed(struct branch *branch);
bool guest_setup_send(struct branch *branch, struct error *error); /* it must have a link */
