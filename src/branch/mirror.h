/*
 * Host folders in a branch on another host. They cannot be mounted there, so each start sends a
 * copy, which is mounted in their place. It stays usable while the host is out of reach.
 */
#pragma once

#include "branch/branch.h"

bool mirror_is_needed(const struct branch *branch);
/* As part of the current step. What is mounted already is left alone. */
void mirror_mounts(struct job *job, struct branch *branch);
