/* Showing a branch's work. Each takes its operation's arguments. Readers remove the "file". */
#pragma once

#include "review/work.h"

/*
 * Arguments: branch; repo, to name one; against, another branch to compare with in place of the
 * base; since, for what is new since the last patch; ignore_space; commits, to list them; stat, if
 * only a summary will be shown; large, to include large uncommitted files. With from and to, which
 * are commit ids, no new look is taken.
 *
 * The result's "file" holds the patches. Each of "repos" has its path, checkout, base (what all its
 * work is compared with), state, head and seen; from and to; offset and end in the file; and
 * commits, oldest first. "marks" is what "review.remember" was last given.
 */
struct job *diff_start(struct core *core, const json_t *args, struct error *error);
/* The result's "file" holds the object "blob" of "repo". */
struct job *diff_read_blob(struct core *core, const json_t *args, struct error *error);

/* Appends git's patch to the file. Hunks are the same for the same commits, every time. */
struct diff_range {
    const char *from, *to;
    const char *option;              /* for `git diff`, or NULL */
    const struct branch_repo *other; /* whose store has `from`, or NULL */
    const char *const *paths;        /* only these, or NULL */
};
void diff_write(struct job *job, const struct core *core, const struct branch_repo *repo,
                struct diff_range range, const char *file);
char *diff_new_file(const struct core *core); /* a path in the scratch folder */

/* For clients: appends the content of a result's "file", and removes that. */
bool diff_take_file(const json_t *result, struct buf *text, struct error *error);
