#include "agent/state.h"

#include "base/text.h"

const char *agent_state_words(enum agent_state state)
{
    return state == AGENT_NEEDS_YOU ? "needs you" : agent_state_names[state];
}

char *agent_state_sentence(const char *agent, enum agent_state state)
{
    return mem_printf("%s %s%s", agent, state == AGENT_NEEDS_YOU ? "" : "is ",
                      agent_state_words(state));
}

enum agent_state agent_state_parse(const char *name)
{
    for (enum agent_state state = AGENT_IDLE; state <= AGENT_NEEDS_YOU; state++)
        if (text_equal(name, agent_state_names[state]))
            return state;
    return AGENT_NONE;
}
