/*
 * The ignored files that a checkout's .worktreeinclude names. They are often secrets, so an
 * approval is of that checkout, that list and those very names: DATA/approvals/DIGEST.json.
 */
#pragma once

#include "branch/branch.h"
#include "review/messages.h"

/* Copies them into the branch's repository if they are approved, or `approve` is their digest;
 * otherwise it makes a note. */
void included_send(struct job *job, struct branch *branch, const struct branch_repo *repo,
                   const char *approve);
/* Adds a digest of what that would copy, or nothing if it would copy nothing. */
void included_digest(struct job *job, struct core *core, const struct branch_repo *repo,
                     const char *approve, struct buf *out);
/* Adds an included_files to the job's result. It approves them if `args` has their digest. */
void included_ask(struct job *job, struct core *core, const struct checkout_request *args);
