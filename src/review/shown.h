/*
 * What was shown of a repository is one value: the two commits that were compared. It is stored as
 * one commit, whose parents they are, so neither can move without the other. An accept applies the
 * change between them, whatever has become of the branch's base since.
 */
#pragma once

#include "branch/branch.h"

enum range_reason {
    RANGE_GIVEN,    /* the last of the user's commits that the work has */
    RANGE_BEHIND,   /* the same, but the branch has dropped later ones */
    RANGE_REWORKED, /* what was accepted, since the work has changed or removed some of that */
    RANGE_EDITED,   /* the same, since the checkout has */
    RANGE_AGAIN,    /* as if nothing had been accepted */
};

enum { ID_SIZE = 65 };

struct commit_range {
    char from[ID_SIZE], to[ID_SIZE];
    enum range_reason reason;
};

/*
 * Chooses what to compare `tip`, an id or a ref, with, so that the diff holds what an accept would
 * do and never the reverse of a user's commit. `range` must outlive the step, and may come with
 * RANGE_AGAIN to ask for that.
 */
void shown_find_range(struct job *job, const struct core *core, const struct branch_repo *repo,
                      const char *tip, struct commit_range *range);
void shown_record(struct job *job, const struct core *core, const struct branch_repo *repo,
                  const struct commit_range *range);
/*
 * For a rollback, before it replaces the files. What was shown cannot be accepted until the next
 * diff, and later work does not count as a change to what was accepted.
 */
void shown_roll_back(struct job *job, const struct branch *branch);
