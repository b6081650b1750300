/* The remote that a checkout has for a branch, and the refs under it. */
#pragma once

#include "branch/branch.h"

char *remote_url(const char *branch_name, const char *guest_path);
/* Takes coppice:// and isx:// URLs. The path comes out absolute. The caller frees both. */
bool remote_parse_url(const char *url, char **branch_name, char **guest_path, struct error *error);

/*
 * For a new branch. Refs that were fetched from an earlier one of the same name move to
 * refs/coppice/kept/NAME/TIME/, since the next fetch would replace them.
 */
void remote_add(struct job *job, struct branch *branch, const struct branch_repo *repo);
/* For a branch that had this remote last: what was fetched through it stays where it is. */
void remote_put_back(struct job *job, struct branch *branch, const struct branch_repo *repo);
/* Removes each checkout's remote if it is still ours. What was fetched through it stays. */
void remote_remove_all(struct job *job, struct branch *branch);
/* Once the branch has its new name. What was fetched moves along. `old_name` must last. */
void remote_rename(struct job *job, struct branch *branch, const struct branch_repo *repo,
                   const char *old_name);
/* Fails the step if the checkout has a remote of this name that is not the branch's. */
void remote_check_name(struct job *job, const struct branch_repo *repo, const char *name);

/* Drops the repository's refs from its store, or the store if nothing else uses it. */
void remote_forget_refs(struct job *job, struct core *core, const struct branch_repo *repo);
/* Drops the branch's refs from its stores, and the stores that no other branch uses. */
void remote_forget_store(struct job *job, struct branch *branch);
