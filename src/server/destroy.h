/* Destroying a branch. Its work is saved first; if that fails it refuses, unless forced. */
#pragma once

#include "branch/branch.h"

struct job *destroy_branch(struct branch *branch, bool force);
