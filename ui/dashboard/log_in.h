/* Asks for an agent's credential, of any kind that its service has. */
#pragma once

#include "broker/common/messages.h"
#include "ui/core/app.h"

/* With `args`, those of "agent.start", the agent is started afterwards. */
void log_in_ask(struct app *app, const struct agent_plan *plan, json_t *args);
