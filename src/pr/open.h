/*
 * The server's two parts of `coppice pr`. Between them the client accepts the work onto a git
 * branch and pushes that, since git may have to ask for a password.
 */
#pragma once

#include "branch/branch.h"
#include "pr/messages.h"

/* For a branch with a checkout. The first adds a pr_plan to the result, and the second a pr_result.
 */
void pr_plan_target(struct job *job, const struct branch *branch, const struct pr_request *args);
void pr_open(struct job *job, struct branch *branch, const struct pr_request *args);
