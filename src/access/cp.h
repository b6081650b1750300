/* Copying files between the host and a branch of any status, as tar streams over the link. */
#pragma once

#include "access/messages.h"
#include "branch/branch.h"

/* For a job in the branch's queue. */
void cp_files(struct job *job, struct branch *branch, const struct cp_request *args);
