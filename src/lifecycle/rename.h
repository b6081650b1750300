/* Giving a branch another name, along with its remotes. Its host name follows at its next start. */
#pragma once

#include "branch/branch.h"

void rename_branch(struct job *job, struct branch *branch, const char *name); /* in its queue */
