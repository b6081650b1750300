/*
 * Follows the agents in panes, with or without a dashboard. A change of state is announced to every
 * feature as a change of the branch.
 */
#pragma once

#include "agent/conversation.h"
#include "agent/region.h"
#include "agent/resume.h"
#include "agent/track.h"
#include "pane/panes.h"

/* What is known of the agent in one pane. */
struct pane_agent {
    struct agent_track track;
    char *line, *cwd; /* how and where the last one ran */
    char *resumable;  /* the name of one that was lost with its session, or NULL */
    char *resuming;   /* the name of one that was run again, until it is seen; or NULL */
    bool was_working; /* the one that was lost was in a turn */
    bool unfinished;  /* a turn was cut off, and none has begun since */
    bool was_unseen;  /* it was resumed while the user had yet to look at its last turn */
    int announced;    /* the last of its events that has been put on the desktop */
    struct agent_track announced_track; /* as the last event had it */
    uint64_t notify_debt;
    bool unexamined; /* the pane's foreground has changed */
    struct region region;
    struct observer *observer;
    int turns_noticed; /* by the timeline */
    struct agent_topic topic;
    struct conversation conversation;
    char *last_screen; /* of the one that has ended */
};

struct pane_agent *agent_of(const struct pane *pane); /* never NULL */

const struct roster *agents_roster(struct core *core); /* as the files are now */
/* The branch's most urgent agent's pane; on a tie, the longest in that state. Or NULL. */
struct pane *agents_of_branch(const struct branch *branch);
void agents_examine(struct pane *pane); /* now, rather than soon, if its foreground has changed */
/* Judges the pane's current evidence. NULL if no agent is running there. */
const struct agent *agents_look(const struct pane *pane, struct agent_evidence *evidence,
                                struct agent_sign *sign);
void agents_begin_turn(struct pane *pane);      /* of which its screen has shown nothing */
int64_t agents_tokens(const struct pane *pane); /* that its whole branch has used */
void agents_seen(struct pane *pane);
const char *agents_screen(const struct pane *pane); /* as text; NULL if it is not known */

/* For the feature's hooks. */
struct agents {
    struct roster roster;
    uv_timer_t *examination;
};

struct agents *agents_of(const struct core *core);
bool agents_open(struct core *core, struct error *error);
void agents_tick(struct core *core);
void agents_close(struct core *core);
void agents_branch_changed(struct branch *branch);
void agents_describe_branch(const struct branch *branch, json_t *listing);
