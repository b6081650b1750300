/*
 * The submodules that came into a branch. One becomes a repository of the branch, with a store and
 * a remote, only once a look finds work in it. So a hundred that nobody touches cost little.
 */
#pragma once

#include "branch/branch.h"

struct submodule {
    char *path, *checkout, *base; /* as in a branch_repo */
};

struct submodules {
    struct submodule *submodules;
    size_t count;
};

extern const struct setting submodules_setting;

struct submodules *submodules_of(const struct branch *branch);
const struct submodule *submodule_at(const struct branch *branch, const char *path); /* or NULL */
bool submodule_is_adopted(const struct branch *branch, const char *path);
char *submodules_setting_for_guest(const struct branch *branch); /* a variable for snapshot.sh */
/* Adds it to the branch's repositories, which moves those in memory. */
void submodule_adopt(struct job *job, struct branch *branch, const struct submodule *submodule);
/* Adopts those that the checkout now has at another commit, so that a push reaches them. */
void submodules_adopt_moved(struct job *job, struct branch *branch);
/* For an adopted one that the branch has removed: its state is its base again. */
void submodule_forget_work(struct job *job, const struct core *core,
                           const struct branch_repo *repo);
/* The innermost of these repositories of which that one is a submodule, or NULL. */
const struct branch_repo *submodule_parent(const struct branch_repo *repo,
                                           const struct branch_repo *all, size_t count);
