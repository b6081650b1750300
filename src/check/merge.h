/* Putting several branches' work together, on the host. */
#pragma once

#include "review/work.h"

/* What is to be checked in one repository. */
struct merged_repo {
    struct branch_repo repo;
    char *commit; /* in its store */
};
CODEC(merged_repo, STRUCT(repo, branch_repo), FIELD(commit));

struct merged_work {
    struct merged_repo *repos; /* a submodule comes after its parent */
    size_t count;
    char *conflict; /* a sentence, if they could not be merged */
};
CODEC(merged_work, ARRAY(repos, count, merged_repo), FIELD(conflict));

/* Merges opened work onto each checkout's HEAD. The arguments must outlive the step. */
void merge_works(struct job *job, const struct work *works, size_t count,
                 struct merged_work *merged);
