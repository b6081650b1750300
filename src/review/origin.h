/* Where a branch's work came from, which is where its pull request goes. */
#pragma once

#include "branch/branch.h"
#include "review/messages.h"

extern const struct setting origin_setting;

struct work_origin *origin_of(const struct branch *branch);
void origin_note(struct branch *branch, const struct create_request *args, const char *git_branch);
