/* What a branch has changed outside its repositories, since its template. */
#pragma once

#include "branch/branch.h"

/*
 * For a job in the branch's queue. The result's "changes" lists {group, change, name, detail}, all
 * safe to show: first the packages, then the services, then the files.
 */
void system_diff(struct job *job, struct branch *branch);
