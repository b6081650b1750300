/* Running an agent again in its conversation: after a stop, or in a fork or a rewind. */
#pragma once

#include "pane/panes.h"

/* Enough to run an agent again where it was. */
struct agent_session {
    char *name, *line, *cwd;
    int pane, cols, rows;
    bool fresh;         /* it has no conversation to resume */
    char *conversation; /* as in struct conversation */
};
CODEC(agent_session, FIELD(name), FIELD(line), BYTES(cwd), FIELD(pane), FIELD(cols), FIELD(rows),
      FIELD(fresh), IF_SET(conversation));

/* Runs the agent that the pane has lost again. */
bool agents_resume(struct pane *pane, struct error *error);
struct agent_session agents_session(const struct pane *pane); /* the caller frees it */
/*
 * In its pane, ending what runs there, if that is one of the branch's; or else in a new one. With
 * `forks`, as a new conversation that goes on from that one, if the agent can do that.
 */
struct pane *agents_reopen(struct branch *branch, const struct agent_session *session, bool forks,
                           struct error *error);
