/* Requests about a branch's work, and their results. Commits are named by whole ids. */
#pragma once

#include "base/codec.h"

/* Two commits that were compared. */
struct commit_pair {
    const char *from, *to;
};
CODEC(commit_pair, FIELD(from), FIELD(to));

/* For one repository. */
struct work_totals {
    struct commit_pair compared;
    int64_t files, added, removed;
};
CODEC(work_totals, FLAT(compared, commit_pair), FIELD(files), FIELD(added), FIELD(removed));

/* "work" in a branch's listing, and in the result of "review.status". */
struct work_summary {
    struct maybe_int files; /* unknown until it has been counted, as are the next seven */
    int64_t added, removed;
    int64_t unfetched;             /* commits that the checkout lacks */
    struct strv unfetched_commits; /* the first of them */
    bool uncommitted;              /* it lacks uncommitted work too */
    int64_t dirty;                 /* in so many files */
    struct strv dirty_files;       /* the first of them */
    struct strv left_out;          /* what git cannot capture */
    struct strv large;             /* uncommitted files that the last look left in the branch */
    struct work_totals *totals;
    size_t total_count;
    bool synced; /* for the server: `left_out` is known */
};
CODEC(work_summary, FIELD(files), FIELD(added), FIELD(removed), FIELD(unfetched),
      FIELD(uncommitted), FIELD(dirty), FIELD(unfetched_commits), FIELD(dirty_files),
      FIELD(left_out), IF_SET(large), ARRAY(totals, total_count, work_totals));

/* "standing" in a branch's listing. */
struct standing {
    struct maybe_int behind;    /* commits of the checkout that it lacks */
    struct strv conflicts;      /* the first of the files in which it conflicts with the checkout */
    struct strv conflicts_with; /* other live branches */
};
CODEC(standing, FIELD(behind), FIELD(conflicts), FIELD(conflicts_with));

/* "origin" in a branch's listing. */
struct work_origin {
    const char *git_branch; /* that was checked out, or that --ref named */
    const char *typed_name; /* such as feat/foo, if that was turned into the branch's name */
    int pr;
};
CODEC(work_origin, FIELD(git_branch), FIELD(typed_name), OR_NULL(pr));

/* "review.included", "review.preview" and "review.pair". */
struct checkout_request {
    const char *folder;
    const char *approve; /* the digest of an included_files */
    const char *ref;     /* that the branch would start from */
};
CODEC(checkout_request, BYTES(folder), FIELD(approve), FIELD(ref));

/* The ignored files that .worktreeinclude names. */
struct included_files {
    struct strv names;
    char *digest;
    bool approved;
};
CODEC(included_files, FIELD(names), FIELD(digest), FIELD(approved));

/* What a new branch would lack of a checkout. */
struct checkout_preview {
    struct strv dirty; /* the first of the uncommitted paths */
    int64_t dirty_count;
    struct included_files included;
    struct strv lacking; /* sentences, on all else */
};
CODEC(checkout_preview, FIELD(dirty), FIELD(dirty_count), FLAT(included, included_files),
      FIELD(lacking));

struct status_request {
    const char *branch;
    bool before_loss; /* also takes large files, and looks for other repositories */
};
CODEC(status_request, FIELD(branch), FIELD(before_loss));

/* "review.diff", and "review.blob". The result's "file" holds the text; its reader removes it. */
struct diff_request {
    const char *branch, *repo;
    const char *against;   /* another branch, to compare with in place of the base */
    const char *from, *to; /* with these, no new look is taken */
    const char *blob;
    bool since; /* only what is new since the last patch */
    bool again; /* as if nothing had been accepted */
    bool stat;  /* only a summary will be shown */
    bool large; /* with large uncommitted files */
    bool commits, ignore_space;
};
CODEC(diff_request, FIELD(branch), BYTES(repo), FIELD(against), FIELD(from), FIELD(to), FIELD(blob),
      FIELD(since), FIELD(again), FIELD(stat), FIELD(large), FIELD(commits), FIELD(ignore_space));

struct listed_commit {
    const char *id, *parent, *author;
    int64_t time;
    const char *message;
    bool uncommitted;
};
CODEC(listed_commit, FIELD(id), FIELD(parent), FIELD(author), FIELD(time), FIELD(message),
      FIELD(uncommitted));

/* A file of which something has been accepted. */
struct taken_file {
    const char *path;
    json_t *left; /* the lines that were not, as pairs of a start and a count; none if all was */
};
CODEC(taken_file, BYTES(path), FIELD(left));

struct compared_repo {
    const char *path, *checkout;
    const char *base;                /* what all of its work is compared with */
    const char *state, *head, *seen; /* see git.h */
    const char *from, *to;           /* of this patch */
    int64_t offset, end;             /* of the patch, in the file */
    struct listed_commit *commits;   /* oldest first */
    size_t commit_count;
    struct taken_file *taken; /* only in a patch of all the work */
    size_t taken_count;
};
CODEC(compared_repo, BYTES(path), BYTES(checkout), FIELD(base), FIELD(state), FIELD(head),
      FIELD(seen), FIELD(from), FIELD(to), FIELD(offset), FIELD(end),
      ARRAY(commits, commit_count, listed_commit), ARRAY(taken, taken_count, taken_file));

struct diff_result {
    const char *file;
    struct compared_repo *repos;
    size_t repo_count;
    json_t *marks; /* what "review.remember" was last given */
};
CODEC(diff_result, BYTES(file), ARRAY(repos, repo_count, compared_repo), FIELD(marks));

/* "review.remember": the review screen's read files and unsent comments. */
struct marks_request {
    const char *branch;
    json_t *marks;
};
CODEC(marks_request, FIELD(branch), FIELD(marks));

/* "review.fetch", and for the git remote helper "review.serve". */
struct fetch_request {
    const char *branch, *path;
};
CODEC(fetch_request, FIELD(branch), BYTES(path));

struct chosen_file {
    const char *path; /* it may be a folder, unless it is `exact` */
    bool exact;
    json_t *hunks; /* their numbers, from 0; none means all */
};
CODEC(chosen_file, BYTES(path), FIELD(exact), FIELD(hunks));

struct accept_request {
    const char *branch, *repo; /* by default, every repository that has a checkout */
    /* By default those that were last shown; or if nothing was, all the work as it is now. */
    const char *from, *to;
    struct commit_pair *states; /* the same, for each repository */
    size_t state_count;
    bool latest;               /* all the work as it is now */
    bool large;                /* the same, with the large uncommitted files */
    const char *how;           /* merge, which is the default; cherry-pick; or squash */
    struct strv commits;       /* only these */
    struct chosen_file *files; /* or only these */
    size_t file_count;
    const char *new_branch, *message;
    bool allow_flagged;   /* given with the `states` of the result that asked for it */
    bool dry_run;         /* only drafts the message: "review.draft" */
    const char *proposal; /* for a pull request: "new", or "existing" to add to the git branch */
    const char *topic, *agent; /* what the agent was asked, and its name */
    struct strv env;           /* the client's, for signing */
};
CODEC(accept_request, FIELD(branch), BYTES(repo), FIELD(from), FIELD(to),
      ARRAY(states, state_count, commit_pair), FIELD(latest), FIELD(large), FIELD(how),
      FIELD(commits), ARRAY(files, file_count, chosen_file), FIELD(new_branch), FIELD(message),
      FIELD(allow_flagged), FIELD(dry_run), FIELD(proposal), FIELD(topic), FIELD(agent),
      FIELD(env));

struct flagged_file {
    const char *path, *reason;
};
CODEC(flagged_file, FIELD(path), FIELD(reason));

struct accepted_repo {
    const char *checkout, *git_branch, *commit;
    int64_t files;
    const char *message; /* that was drafted, if any was */
};
CODEC(accepted_repo, BYTES(checkout), FIELD(git_branch), FIELD(commit), FIELD(files),
      FIELD(message));

/* If files are flagged and that was not allowed, nothing is done, and `confirm` is set. */
struct accept_result {
    struct flagged_file *flagged;
    struct accepted_repo *accepted;
    struct commit_pair *states;
    size_t flagged_count, accepted_count, state_count;
    bool confirm;
    const char *message; /* after a dry run */
};
CODEC(accept_result, ARRAY(flagged, flagged_count, flagged_file),
      ARRAY(accepted, accepted_count, accepted_repo), ARRAY(states, state_count, commit_pair),
      FIELD(confirm), FIELD(message));

/* An item of "saved", in the result of "review.saved": saved git work, trashed files, or both. */
struct saved_listing {
    const char *name, *branch;
    const char *saved, *expires; /* times */
    const char *unfetched;
    bool reviewable, restorable;
    const char *restorable_until; /* this and the rest only if it is restorable */
    struct maybe_int size;
    const char *host, *cause;
};
CODEC(saved_listing, FIELD(name), FIELD(branch), FIELD(saved), FIELD(expires), FIELD(unfetched),
      FIELD(reviewable), FIELD(restorable), FIELD(restorable_until), FIELD(size), FIELD(host),
      FIELD(cause));

struct saved_list {
    struct saved_listing *saved;
    size_t count;
};
CODEC(saved_list, ARRAY(saved, count, saved_listing));

/* An item of "pushed", in the result of "review.push" and "review.rebase". */
struct pushed_repo {
    const char *path, *ref;
    bool merged;
    const char *outcome;
    const char *request; /* if it was not merged: what to ask of the agent */
};
CODEC(pushed_repo, BYTES(path), BYTES(ref), FIELD(merged), FIELD(outcome), FIELD(request));

struct push_result {
    struct pushed_repo *pushed;
    size_t count;
};
CODEC(push_result, ARRAY(pushed, count, pushed_repo));

/* An item of "changes", in the result of "review.system". */
struct system_change {
    const char *group, *change, *name, *detail;
};
CODEC(system_change, FIELD(group), FIELD(change), FIELD(name), FIELD(detail));

/* The result of "review.serve". */
struct served_repo {
    const char *store, *namespace;
};
CODEC(served_repo, BYTES(store), FIELD(namespace));
