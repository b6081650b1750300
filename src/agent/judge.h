/* What one look at a pane says about its agent. Pure: track.h turns a run of these into a state. */
#pragma once

#include "agent/definition.h"

#include <jansson.h>

struct agent_evidence {
    /*
     * Safe text. The process is the agent's command line. The screen has a line for each
     * row, with no blanks at a line's end or its own. The notice is NULL unless one is unanswered,
     * and "" for the bell.
     */
    const char *text[AGENT_SOURCES];
    bool calling; /* the branch has an API request in flight that no other agent accounts for */
    bool mid_turn;
};

struct agent_sign {
    enum agent_state state;        /* never none or done */
    const struct agent_rule *rule; /* NULL if none matched */
    int least_ms;                  /* how long it must last, if that is longer than usual */
};

struct agent_sign agent_judge(const struct agent *agent, const struct agent_evidence *evidence);
char *agent_sign_reason(struct agent_sign sign);
/* For each rule, in order: {name, state, place, matches, because}. */
json_t *agent_explain_rules(const struct agent *agent, const struct agent_evidence *evidence);
