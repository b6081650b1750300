/* What users do with a branch's work. Each adds to a job in the branch's queue. */
#pragma once

#include "branch/branch.h"

/* The result's "file" names a file with the patch or its summary. The reader removes it. */
void review_diff(struct job *job, struct branch *branch, bool stat);
/* Into each checkout, under refs/remotes/NAME/. The result's "fetched" lists the refs. */
void review_fetch(struct job *job, struct branch *branch);
/* For the git remote helper: the result's "store" and "namespace" hold the repository's refs. */
void review_serve(struct job *job, struct branch *branch, const char *guest_path);
