/* Which agent a request means, and which template brings it. */
#pragma once

#include "agent/definition.h"
#include "branch/branch.h"
#include "server/server.h"

/*
 * `args` are those of "branch.create", and perhaps "agent". Without "from", that is set to the
 * user's usual template, unless the agent is only in another. Without "agent", it is the first
 * that the template installs. The caller frees the result.
 */
struct agent *agent_choose(const struct server *server, json_t *args, struct error *error);

/* Part of the current step. Sets *status, to 0 if the branch has the agent's program. */
void agent_look_for(struct job *job, const struct branch *branch, const char *program, int *status);
