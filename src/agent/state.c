#include "agent/state.h"

#include "base/text.h"

const char *agent_state_name(enum agent_state state)
{
    static const char *const names[] = {NULL, "idle", "working", "done", "needs-you"};
    return names[state];
}

const char *agent_state_words(enum agent_state state)
{
    return state == AGENT_NEEDS_YOU ? "needs you" : agent_state_name(state);
}

enum agent_state agent_state_parse(const char *name)
{
    for (enum agent_state state = AGENT_IDLE; state <= AGENT_NEEDS_YOU; state++)
        if (text_equal(name, agent_state_name(state)))
            return state;
    return AGENT_NONE;
}
