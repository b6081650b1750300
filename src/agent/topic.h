/* What an agent was asked, and what it asks, as a line for a list. Both are read off its screen. */
#pragma once

#include "agent/definition.h"
#include "agent/messages.h"

void topic_set_prompt(struct agent_topic *topic, const char *prompt);
/* For an agent in that state. Returns whether the topic has changed. */
bool topic_update(struct agent_topic *topic, const struct agent *agent, enum agent_state state,
                  bool is_new_state, const char *screen);
