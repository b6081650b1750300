/* Requests that change a branch as a whole. "branch.create" is in branch/messages.h. */
#pragma once

#include "base/codec.h"

/* "branch.wait": until commands can run in it. */
struct wait_request {
    const char *branch;
    bool start;
};
CODEC(wait_request, FIELD(branch), FIELD(start));

struct resume_request {
    const char *branch;
    const char *disk; /* a new limit, as the user typed it */
};
CODEC(resume_request, FIELD(branch), FIELD(disk));

struct rename_request {
    const char *branch, *name;
};
CODEC(rename_request, FIELD(branch), FIELD(name));

/* "branch.checkpoint", "branch.remove_checkpoint" and "branch.rollback". */
struct checkpoint_request {
    const char *branch, *label;
    bool force;
};
CODEC(checkpoint_request, FIELD(branch), FIELD(label), FIELD(force));

struct destroy_request {
    const char *branch; /* with `purge`, it may be one in the trash */
    bool force, purge;
};
CODEC(destroy_request, FIELD(branch), FIELD(force), FIELD(purge));

struct restore_request {
    const char *branch; /* a name from the list of what is saved */
    const char *as;     /* another name to come back under */
    bool no_start;      /* even if it was running */
};
CODEC(restore_request, FIELD(branch), FIELD(as), FIELD(no_start));

/* "everything.stop" and "everything.start". */
struct everything_request {
    bool dry_run, force;
    bool no_continue; /* agents are not told to continue a turn that was cut off */
};
CODEC(everything_request, FIELD(dry_run), FIELD(force), FIELD(no_continue));

/* All text in it is safe to display. */
struct branch_outcome {
    char *branch;
    char *error, *remedy;         /* if the branch itself did not stop, or start */
    bool paused;                  /* as it was before */
    bool mid_turn;                /* one of its agents was */
    struct strv agents, commands; /* that run again */
    struct strv typed;            /* commands that a shell ran, which do not */
    struct strv problems;         /* of its panes */
    struct strv resumable;        /* agents that an earlier stop cut off, which stay so */
};
CODEC(branch_outcome, FIELD(branch), FIELD(error), FIELD(remedy), FIELD(paused), FIELD(mid_turn),
      FIELD(agents), FIELD(commands), FIELD(typed), FIELD(problems), FIELD(resumable));

struct everything_result {
    struct branch_outcome *branches;
    size_t count;
};
CODEC(everything_result, ARRAY(branches, count, branch_outcome));

struct clean_request {
    struct strv kinds; /* none means all */
    bool dry_run;
};
CODEC(clean_request, FIELD(kinds), FIELD(dry_run));

struct cleaned_kind {
    const char *kind;
    int64_t count, size;
    const char *description;
};
CODEC(cleaned_kind, FIELD(kind), FIELD(count), FIELD(size), FIELD(description));

struct clean_result {
    struct cleaned_kind *items;
    size_t item_count;
    int64_t free;
};
CODEC(clean_result, ARRAY(items, item_count, cleaned_kind), FIELD(free));
