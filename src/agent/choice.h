/* Which agent a request means, and which template brings it. */
#pragma once

#include "agent/definition.h"
#include "agent/messages.h"
#include "branch/branch.h"
#include "server/server.h"

/*
 * Without a template, `args` gets the project's, with the agent on top if need be; or else the
 * user's usual one, unless the agent is only in another. Without an agent, it is the first that the
 * template installs. The caller frees the result.
 */
struct agent *agent_choose(struct core *core, struct start_request *args, struct error *error);

/* Part of the current step. Sets *status, to 0 if the branch has the agent's program. */
void agent_look_for(struct job *job, const struct branch *branch, const char *program, int *status);
