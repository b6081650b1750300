/* Taking reviewed work into the user's checkout. All repositories are planned first. */
#pragma once

#include "branch/core.h"

/*
 * The arguments of "review.accept":
 *
 *   branch, repo    what to take from; by default every repository that has a checkout
 *   from, to        the commits that were compared; by default those that were last shown, or with
 *                   `latest`, or if nothing was shown, all the work as it is now
 *   states          the same for each repository, as a list of {from, to}
 *   large           like `latest`, with the large uncommitted files
 *   how             merge (the default), cherry-pick or squash
 *   commits         only these
 *   files           only these: {path, hunks}, where hunks count from 0, and none means all. A
 *                   path may be a folder, unless the entry is `exact`
 *   new_branch, message
 *   allow_flagged   given with the "states" of the result that asked for it
 *
 * The result's "flagged" lists {path, reason}. If it has any and they are not allowed, nothing is
 * done and "confirm" is true. Otherwise "accepted" lists {checkout, git_branch, commit, files}.
 */
struct job *accept_start(struct core *core, const json_t *args, struct error *error);
