/* Which agent a request means, and which template brings it. */
#pragma once

#include "agent/definition.h"
#include "agent/messages.h"
#include "branch/branch.h"
#include "server/server.h"

/*
 * Adds the names of the agents in `args`; without any, that of the first which the template
 * installs. Without a template, `args` gets the project's; or else the user's usual one, unless a
 * built-in one has all of the agents. Those that it lacks are put on top of it.
 */
bool agent_choose_several(struct core *core, struct start_request *args, struct strv *names,
                          struct error *error);
/* The same, for just one. The caller frees it. */
struct agent *agent_choose(struct core *core, struct start_request *args, struct error *error);

/* Part of the current step. Sets *status, to 0 if the branch has the agent's program. */
void agent_look_for(struct job *job, const struct branch *branch, const char *program, int *status);
