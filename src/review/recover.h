/* Clearing up after a crash: git's locks, refs that no record names, and missing remotes. */
#pragma once

#include "branch/core.h"

void review_recover(struct core *core);
