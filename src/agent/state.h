/* The four things that an agent can be doing, from the least urgent to the most. */
#pragma once

enum agent_state {
    AGENT_NONE, /* there is no agent */
    AGENT_IDLE,
    AGENT_WORKING,
    AGENT_DONE, /* idle after a turn that the user has not looked at */
    AGENT_NEEDS_YOU,
};

const char *agent_state_name(enum agent_state state);  /* in JSON and in files; NULL for none */
const char *agent_state_words(enum agent_state state); /* for people; NULL for none */
enum agent_state agent_state_parse(const char *name);  /* none for NULL or any other word */
