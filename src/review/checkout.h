/* Bringing the user's checkout into a new branch. parcel.sh decides what goes along. */
#pragma once

#include "branch/branch.h"

/* What git says of a checkout. {0} to begin with. */
struct checkout {
    struct buf place, head, head_name, user_name, user_email;
    const char *subfolder; /* within `place`: where the user is, with a final slash, or "" */
    char *parcel;          /* a folder, which checkout_free() removes */
    char *shape;           /* what a cached layer must have alike, or NULL */
    bool large;            /* enough to be worth a cached layer */
    char *cached;          /* a commit that the branch's image has checked out, or NULL */
};

void checkout_free(struct checkout *checkout);
bool checkout_surrounds(const char *folder); /* whether it is in any git repository */

/*
 * Looks at the checkout around the request's folder, adds it to the branch's repositories and
 * copies its history to the store. Unless one is needed, a folder outside any repository adds
 * nothing. What will not come along becomes a note. `args` and `checkout` must outlive the job's
 * step.
 */
void checkout_prepare(struct job *job, struct branch *branch, const struct create_request *args,
                      struct checkout *checkout);
/* The commit, in the store, that has the files which the branch starts with. The caller frees it.
 */
char *checkout_first_commit(const struct branch_repo *repo, const struct checkout *checkout);
/* Makes the repository in the branch, whose helper must answer. */
void checkout_send(struct job *job, struct branch *branch, const struct branch_repo *repo,
                   const struct checkout *checkout);
/* The same for a layer that many branches will share: with no git branch and no identity. */
void checkout_send_layer(struct job *job, struct branch *machine, const struct branch_repo *repo,
                         const struct checkout *checkout);
/* Gives a repository that has its base these commits of the store, with their LFS content. */
void checkout_send_commits(struct job *job, const struct core *core, struct link *link,
                           const struct branch_repo *repo, const char *const *commits);
/*
 * Adds to the branch's repositories the clone at `path` that its template made of `folder`, unless
 * it has either. The helper must answer, and `path` must outlive the step.
 */
void checkout_adopt(struct job *job, struct branch *branch, const char *folder, const char *path);
/* Adds the paths in the output of CHECKOUT_STATUS. */
#define CHECKOUT_STATUS LIST("status", "--porcelain", "--no-renames", "-unormal", "-z")
void checkout_list_changes(const struct buf *status, struct strv *paths);
