/* Destroying a branch. Without force it refuses while any of its work is unfetched. */
#pragma once

#include "branch/branch.h"

struct job *destroy_branch(struct branch *branch, bool force);
