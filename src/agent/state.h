/* The four things that an agent can be doing, from the least urgent to the most. */
#pragma once

#include <stddef.h>

enum agent_state {
    AGENT_NONE, /* there is no agent */
    AGENT_IDLE,
    AGENT_WORKING,
    AGENT_DONE, /* idle after a turn that the user has not looked at */
    AGENT_NEEDS_YOU,
};

/* In JSON and in files. */
static const char *const agent_state_names[] = {NULL, "idle", "working", "done", "needs-you"};

const char *agent_state_words(enum agent_state state); /* for people; NULL for none */
char *agent_state_sentence(const char *agent, enum agent_state state); /* "claude needs you" */
enum agent_state agent_state_parse(const char *name); /* none for NULL or any other word */
