/* What a branch has changed outside its repositories, since its template. */
#pragma once

#include "branch/branch.h"

/*
 * For a job in the branch's queue. Compares the machine `id`, its own or a copy, with the machine
 * `against`, or for NULL with the template. The result's "changes" lists {group, change, name,
 * detail}, all safe to show: first the packages, then the services, then the files.
 */
void system_diff(struct job *job, struct branch *branch, const char *id, const char *against);
