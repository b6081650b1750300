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
/* Removes the remote if it is still ours. What was fetched through it stays. */
void remote_remove(struct job *job, struct branch *branch, const struct branch_repo *repo);
/* Drops the branch's refs from its stores, and the stores that no other branch uses. */
void remote_forget_store(struct job *job, struct branch *branch);
