/* Bringing the user's checkout into a new branch: its current commit, with its history. */
#pragma once

#include "branch/branch.h"

/* What git says of a checkout. {0} to begin with. */
struct checkout {
    struct buf place, head, head_name, user_name, user_email;
    bool large;   /* enough to be worth a cached layer */
    char *cached; /* a commit that the branch's image has checked out, or NULL */
};

void checkout_free(struct checkout *checkout);
bool checkout_surrounds(const char *folder); /* whether it is in any git repository */

/*
 * Looks at the checkout around `folder`, adds it to the branch's repositories and copies its
 * commit to the store. Unless `required`, a folder outside any repository adds nothing. What will
 * not come along becomes a note. `checkout` must outlive the job's step.
 */
void checkout_prepare(struct job *job, struct branch *branch, const char *folder, bool required,
                      struct checkout *checkout);
/* Makes the repository in the branch, whose helper must answer. */
void checkout_send(struct job *job, struct branch *branch, const struct branch_repo *repo,
                   const struct checkout *checkout);
/* The same for a layer that many branches will share: with no git branch and no identity. */
void checkout_send_layer(struct job *job, struct branch *machine, const struct branch_repo *repo,
                         const struct checkout *checkout);
/*
 * Adds to the branch's repositories the clone at `path` that its template made of `folder`, unless
 * it has either. The helper must answer, and `path` must outlive the step.
 */
void checkout_adopt(struct job *job, struct branch *branch, const char *folder, const char *path);
