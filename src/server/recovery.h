/*
 * Clearing up after a server that was killed, or lost with its host. Machines and images are the
 * collector's business at every start; this is the rest: its programs, half-written files, git's
 * locks, the refs of branches that never came to be, and remotes that were never added.
 */
#pragma once

#include "server/feature.h"

extern const struct feature recovery_feature; /* first in the list: it must precede every job */
