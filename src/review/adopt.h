/*
 * Putting under review the repositories that a branch's template cloned from URLs. Each is paired
 * with a checkout on the host that has the same URL on any remote: the one that the user is in, the
 * one under its name in config.yaml's repo-paths, or one of that name below host-paths.
 */
#pragma once

#include "branch/branch.h"

/* Follows the branch's creation, in the same job. A failure is only a note. */
void adopt_clones(struct job *job, struct branch *branch, const char *folder);

/* Whether the two name one repository, in whatever spelling: SSH, scp-like, HTTPS, with .git. */
bool adopt_is_same_url(const char *a, const char *b);
