/* Copying files between the host and a branch of any status, as tar streams over the link. */
#pragma once

#include "branch/branch.h"

/*
 * For a job in the branch's queue. Arguments: host_path, which is absolute; guest_path, absolute or
 * from the branch's work folder; inward; and root, to act as root in the branch.
 */
void copy_files(struct job *job, struct branch *branch, const json_t *args);
