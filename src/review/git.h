/*
 * Running git on the host. It only ever runs in two kinds of place: the user's own checkout, and
 * a store, a bare repository under DATA/repos that Coppice made and configures.
 *
 * Branches from one checkout share a store. Each repository in a branch has a key, and there:
 *
 *   refs/coppice/KEY/base             where it began
 *   refs/coppice/KEY/state            its work tree at the last look, as a commit
 *   refs/namespaces/KEY/refs/heads/   all that a checkout can fetch from it
 */
#pragma once

#include "branch/branch.h"

struct git_call {
    const char *const *args;
    const char *const *env;
    const char *input;
    int stdout_fd, fd3;
};

void git_in_checkout(struct job *job, const char *checkout, struct git_call call,
                     struct job_capture capture);
/* Without the user's or the system's configuration. */
void git_in_store(struct job *job, const struct core *core, const struct branch_repo *repo,
                  struct git_call call, struct job_capture capture);

char *git_store_path(const struct core *core, const struct branch_repo *repo);
bool git_make_store(const struct core *core, const struct branch_repo *repo,
                    const char *object_format, struct error *error);
char *git_ref(const struct branch_repo *repo, const char *name); /* refs/coppice/KEY/NAME */
char *git_heads(const struct branch_repo *repo);                 /* with a final slash */
