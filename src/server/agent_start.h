/*
 * The one way to start an agent for a person: in a pane of the branch "name", which is made first
 * if there is none, with its first-run questions answered.
 *
 * Both requests take the arguments of "branch.create" and those of agent_choose(). "agent.start"
 * also takes "prompt", the pane's size, and "ask" for an agent that asks for permission or "as_is"
 * for one that goes by its own settings.
 */
#pragma once

#include "server/client.h"

/*
 * Changes nothing. Answers with the agent's "label" and, if its service has no account yet, that
 * "service". Clients ask for the credential, which never comes here.
 */
void agent_op_plan(struct request *request);
void agent_op_service(struct request *request); /* the same for "agent", with or without one */
void agent_op_start(struct request *request);   /* answers with the "pane" */
