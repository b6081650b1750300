/*
 * Which conversation a pane's agent is in. Only the agent knows, and the user can change it at any
 * time. So the script in its file is run in the branch whenever the screen has changed.
 */
#pragma once

#include "pane/panes.h"

#define CONVERSATION_NONE "-" /* in place of an id: it has nothing to resume yet */

struct conversation {
    char *id;       /* NULL if it is not known */
    char *expected; /* that of the agent which is about to start */
    int run; /* counts the pane's agents, so that a late answer is not taken for the next's */
    int job; /* that asks */
    int due; /* how many more times to ask */
    unsigned ticks;
    uint64_t seen; /* a hash of what was last asked about */
};

void conversation_begin(struct conversation *conversation); /* an agent has started */
void conversation_free(struct conversation *conversation);
void conversation_tick(struct pane *pane); /* of one whose agent is running */
/* Part of the current step, which it does not fail. */
void conversation_refresh(struct job *job, struct pane *pane);
