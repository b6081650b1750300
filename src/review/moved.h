/* Finding a checkout again after it has moved, by the remote that it has for the branch. */
#pragma once

#include "branch/branch.h"

/* Pairs each branch whose checkout is gone with the one around `folder`, if that is it. */
struct job *moved_pair_again(struct core *core, const char *folder);
