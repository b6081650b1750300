/*
 * The work under review, as the host has it: a private copy of what a live or destroyed branch's
 * record says, with the commits in its stores. Jobs that use one need no place in a branch's queue,
 * so no guest can hold them up.
 */
#pragma once

#include "review/sync.h"

/* Commit ids within `listing`, or NULL; see git.h. */
struct work_tips {
    char *state, *head, *seen;
    char *shown_from, *shown; /* the first release stored no `shown_from` */
    bool rolled_back;         /* since then */
    bool has_accepts;
    bool renumbered; /* the last patch had other hunks than the whole diff */
    struct buf listing;
};

struct work {
    struct core *core;
    char *id, *name;
    int64_t saved; /* when the branch was destroyed or rolled back; 0 if it is alive */
    struct branch_repo *repos;
    struct work_tips *tips; /* one for each repository, once opened */
    size_t repo_count;
};

void work_free(struct work *work);

void work_from_branch(struct work *work, const struct branch *branch);
struct branch *work_live_branch(const struct work *work); /* NULL if it is saved, or has gone */
/* A live branch of that name, or else work that was saved under it. */
bool work_find(struct work *work, struct core *core, const char *name, struct error *error);

/*
 * Reads the tips of found work, which must outlive the step. With `look`, a live branch is captured
 * first, and what was left out becomes a note.
 */
void work_open(struct job *job, struct work *work, const struct sync_options *look);
/* Brings a live branch's counts up to date. A job's step waits for that if the queue is free. */
void work_recount(struct job *job, const struct work *work);

/* Whether `name` is the repository's path in the guest or its last part. NULL names them all. */
bool work_repo_is(const struct branch_repo *repo, const char *name);
bool work_has_repo(const struct work *work, const char *name, struct error *error);
