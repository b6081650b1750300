/* What is known of a branch's pull request, and asking its forge again. */
#pragma once

#include "branch/branch.h"
#include "pr/messages.h"

struct kept_request {
    struct pull_request request;
    struct strv sent; /* the ids of the comments that the agent was given */
    /* In memory only. */
    struct strv env; /* of the last client that asked */
    uint64_t due;    /* of the next look */
};

extern const struct setting pr_setting;

struct kept_request *pr_kept(const struct branch *branch);
/* Each is for a branch that has one. The first adds a pr_result, and the second pr_comments. */
void pr_refresh(struct job *job, const struct branch *branch);
void pr_list_comments(struct job *job, const struct branch *branch);
