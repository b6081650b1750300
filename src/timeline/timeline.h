/*
 * A branch's timeline. Its entries are among the branch's checkpoints, each with a `turn`. Each
 * names the one that it follows, which after a rewind is not the one before it in the list.
 */
#pragma once

#include "agent/watch.h"
#include "lifecycle/checkpoint.h"
#include "timeline/messages.h"

/* A checkpoint's `turn`. */
struct stored_turn {
    struct turn turn;
    int64_t seconds;
    char *after; /* the label of the entry that it follows, or NULL */
    bool gap;    /* entries between those two have been thinned out */
    struct agent_session session;
};
CODEC(stored_turn, FLAT(turn, turn), FIELD(seconds), FIELD(after), FIELD(gap),
      STRUCT(session, agent_session));

/* What is kept with the branch. */
struct timeline {
    int version;
    bool off;
    bool resumed; /* its agent was started in a conversation that came with its files */
    int turns, starts, rewinds;            /* how many of each kind there have been */
    int64_t tokens, log_inode, log_offset; /* where the last entry stopped counting */
};
CODEC(timeline, FIELD(version), FIELD(off), FIELD(resumed), FIELD(turns), FIELD(starts),
      FIELD(rewinds), FIELD(tokens), FIELD(log_inode), FIELD(log_offset));

extern const struct setting timeline_setting;

struct timeline *timeline_of(const struct branch *branch);
/* "timeline" in config.yaml: each branch's disk budget, which is 0 if it is off. */
bool timeline_read_budget(const struct paths *paths, int64_t *budget, struct error *error);
const char *timeline_why_off(const struct branch *branch); /* NULL while it is on */

/* These are valid until the branch's checkpoints change. */
struct checkpoint *timeline_entry(const struct branch *branch, const char *label); /* or NULL */
const struct checkpoint *timeline_find(const struct branch *branch, const struct turn_request *args,
                                       struct error *error);
/* The same, but only one that has its files. */
const struct checkpoint *timeline_find_kept(const struct branch *branch,
                                            const struct turn_request *args, struct error *error);
json_t *timeline_list(const struct branch *branch, const struct checkpoint *only); /* or NULL */
