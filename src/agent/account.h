/* Whether an agent has an account to work with: one for any of its services will do. */
#pragma once

#include "agent/definition.h"
#include "branch/branch.h"
#include "branch/messages.h"

/* Each returns a service as broker/accounts/service.h has it, which the caller releases; or NULL.
 */

/* The one to ask the user for, before the agent starts in the branch that `args` name. */
json_t *agent_lacking_service(struct core *core, const struct create_request *args,
                              const struct agent *agent, struct error *error);
/* The first that has an account, or else the first. */
json_t *agent_service(struct core *core, const struct create_request *args,
                      const struct agent *agent);
