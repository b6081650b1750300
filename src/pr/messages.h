/* Pull requests, which GitLab calls merge requests. All texts from a forge are safe to show. */
#pragma once

#include "base/codec.h"

enum forge_kind { FORGE_GITHUB, FORGE_GITLAB };
static const char *const forge_kind_names[] = {"github", "gitlab"};

enum pr_state { PR_NONE, PR_OPEN, PR_DRAFT, PR_MERGED, PR_CLOSED };
static const char *const pr_state_names[] = {NULL, "open", "draft", "merged", "closed"};

/* The later outweighs the earlier. */
enum pr_checks { PR_CHECKS_NONE, PR_CHECKS_PASSED, PR_CHECKS_PENDING, PR_CHECKS_FAILED };
static const char *const pr_checks_names[] = {NULL, "passed", "pending", "failed"};

enum pr_review { PR_REVIEW_NONE, PR_APPROVED, PR_CHANGES_REQUESTED };
static const char *const pr_review_names[] = {NULL, "approved", "changes requested"};

/* Where the work goes. */
struct pr_target {
    enum forge_kind forge;
    char *host;
    char *project, *base_remote, *base; /* that it is for: OWNER/NAME, its remote and git branch */
    char *fork, *remote, *git_branch;   /* the same that it is pushed to */
};
CODEC(pr_target, ENUM(forge, forge_kind_names), FIELD(host), FIELD(project), FIELD(base_remote),
      FIELD(base), FIELD(fork), FIELD(remote), FIELD(git_branch));

/* "pull_request" in a branch's listing. */
struct pull_request {
    struct pr_target target;
    int number; /* 0 until it has been opened */
    char *url, *title;
    enum pr_state state;
    enum pr_checks checks;
    struct strv failed_checks;
    enum pr_review review;
    int64_t comments;
};
CODEC(pull_request, FLAT(target, pr_target), OR_NULL(number), FIELD(url), FIELD(title),
      ENUM(state, pr_state_names), ENUM(checks, pr_checks_names), FIELD(failed_checks),
      ENUM(review, pr_review_names), FIELD(comments));

/* "pr.plan", "pr.open", "pr.status", "pr.comments" and "pr.sent". */
struct pr_request {
    const char *branch;
    struct strv env;                        /* the client's */
    const char *remote, *base, *git_branch; /* to plan */
    struct pr_target target;                /* to open, with the next three */
    const char *title, *body;
    bool draft;
    struct strv sent; /* ids of comments */
};
CODEC(pr_request, FIELD(branch), FIELD(env), FIELD(remote), FIELD(base), FIELD(git_branch),
      STRUCT(target, pr_target), FIELD(title), FIELD(body), FIELD(draft), FIELD(sent));

struct pr_plan {
    struct pr_target target;
    const char *checkout;
    bool pushed;  /* before, so the remote may have that git branch */
    int unpushed; /* commits of the user's own that would go along */
};
CODEC(pr_plan, STRUCT(target, pr_target), BYTES(checkout), FIELD(pushed), FIELD(unpushed));

/* The result of "pr.open" and "pr.status". */
struct pr_result {
    struct pull_request pull_request;
    bool opened; /* just now */
};
CODEC(pr_result, STRUCT(pull_request, pull_request), FIELD(opened));

struct pr_comment {
    char *id, *author, *path;
    int64_t line;
    char *text;
    bool sent; /* to the agent */
};
CODEC(pr_comment, FIELD(id), FIELD(author), FIELD(path), OR_NULL(line), FIELD(text), FIELD(sent));

struct pr_comments {
    struct pr_comment *comments;
    size_t count;
};
CODEC(pr_comments, ARRAY(comments, count, pr_comment));
