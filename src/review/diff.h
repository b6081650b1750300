/* Showing a branch's work. */
#pragma once

#include "review/messages.h"
#include "review/work.h"

/* The result is a diff_result. */
struct job *diff_start(struct core *core, const struct diff_request *args, struct error *error);
/* The result's "file" holds the object "blob" of "repo". */
struct job *diff_read_blob(struct core *core, const struct diff_request *args, struct error *error);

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

/* What the review screen keeps with a branch. The server does not read it. */
extern const struct setting marks_setting;
json_t **diff_marks(const struct branch *branch);
