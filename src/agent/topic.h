/* What an agent was asked, and what it asks, as a line for a list. Both are read off its screen. */
#pragma once

#include "agent/definition.h"
#include "agent/messages.h"

/* What Coppice itself tells an agent whose turn was cut off. It leaves the topic as it was. */
#define TOPIC_CONTINUE                                                                      \
    "This machine was restarted in the middle of your turn, which ended the programs that " \
    "you had running. Continue where you left off, and ask again anything that got no answer."

void topic_set_prompt(struct agent_topic *topic, const char *prompt);
/* For an agent in that state. Returns whether the topic has changed. */
bool topic_update(struct agent_topic *topic, const struct agent *agent, enum agent_state state,
                  bool is_new_state, const char *screen);
