#include "agent/state.h"

#include "base/text.h"

const char *agent_state_words(enum agent_state state)
{
    return state == AGENT_NEEDS_YOU ? "needs you" : agent_state_names[state];
}

enum agent_state agent_state_parse(const char *name)
{
    for (enum agent_state state = AGENT_IDLE; state <= AGENT_NEEDS_YOU; state++)
        if (text_equal(name, agent_state_names[state]))
            return state;
    return AGENT_NONE;
}
