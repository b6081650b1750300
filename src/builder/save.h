/* Making a template of a stopped branch, which stays as it is. */
#pragma once

#include "branch/branch.h"

/*
 * As part of a job in the branch's queue. It writes CONFIG/templates/NAME.yaml, a child of the
 * branch's template, so that tools, actions and mounts carry over. `folder` may be NULL.
 */
void save_template(struct job *job, struct branch *branch, const char *name, const char *folder);
