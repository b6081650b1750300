/* Summing up the work found at the last look: how much there is, and what the checkout lacks. */
#pragma once

#include "branch/branch.h"

/*
 * Sets branch->work and the job's result "work": files, added and removed since the base;
 * unfetched, a number of commits, and the first as unfetched_commits; whether uncommitted work is
 * unfetched, its number of dirty files, and the first as dirty_files; and left_out. For a job in
 * the branch's queue.
 */
void count_work(struct job *job, struct branch *branch);

/* "2 commits and uncommitted changes", or NULL if the checkout has it all. */
char *count_describe(const json_t *work);
void count_list(const json_t *work, struct strv *lines); /* the same by name, safe to show */
