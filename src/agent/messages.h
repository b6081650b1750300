/* Requests about agents, and what listings say of them. */
#pragma once

#include "agent/state.h"
#include "branch/messages.h"

/* Part of a pane's listing, and for its most urgent agent, of a branch's. */
struct agent_listing {
    const char *name;
    enum agent_state state;
    int turns;  /* ever finished */
    int events; /* how often it has come to need the user or be done */
    struct maybe_int since;
};
CODEC(agent_listing, FIELD_AS("agent", name), ENUM_AS("agent_state", state, agent_state_names),
      FIELD_AS("agent_turns", turns), FIELD_AS("agent_events", events),
      FIELD_AS("agent_since", since));

/* Safe text, or NULL. */
struct agent_topic {
    char *prompt, *question;
};
CODEC(agent_topic, FIELD_AS("agent_prompt", prompt), FIELD_AS("agent_question", question));

struct branch_agent {
    struct agent_listing agent;
    int agent_pane;
    struct agent_topic topic;
};
CODEC(branch_agent, FLAT(agent, agent_listing), OR_NULL(agent_pane), FLAT(topic, agent_topic));

struct pane_agent_listing {
    struct agent_listing agent;
    const char *resumable;    /* the agent that the pane has lost */
    const char *conversation; /* its id, if that is known */
};
CODEC(pane_agent_listing, FLAT(agent, agent_listing), FIELD(resumable), FIELD(conversation));

#define AGENT_SEPARATORS ", " /* between the agents of a task */

/* "agent.start", and before it "agent.plan" and "agent.service". */
struct start_request {
    struct create_request branch; /* which is made first if there is none of that name */
    const char *agent;            /* by default, the first that the template installs */
    const char *prompt;
    int cols, rows;
    bool ask;   /* it asks for permission */
    bool as_is; /* it goes by its own settings */
};
CODEC(start_request, FLAT(branch, create_request), FIELD(agent), BYTES(prompt), FIELD(cols),
      FIELD(rows), FIELD(ask), FIELD(as_is));

/* About the agent of a pane, or a branch's most urgent one. */
struct agent_request {
    int pane;
    const char *branch;
    bool lost; /* for a branch: a pane that has lost its agent comes first */
    int event; /* for "agent.claim" */
};
CODEC(agent_request, FIELD(pane), FIELD(branch), FIELD(lost), FIELD(event));

struct listed_rule {
    const char *name, *state, *place;
    bool matches;
    const char *because;
};
CODEC(listed_rule, FIELD(name), FIELD(state), FIELD(place), FIELD(matches), FIELD(because));

/* "agent.explain" gives this beside the "pane". Without an agent, only the first two. */
struct explanation {
    const char *programs;
    struct strv problems;
    enum agent_state sign;
    const char *reason, *rule, *title, *notice;
    int requests;
    struct listed_rule *rules;
    size_t rule_count;
};
CODEC(explanation, FIELD(programs), FIELD(problems), ENUM(sign, agent_state_names), FIELD(reason),
      FIELD(rule), FIELD(title), FIELD(notice), FIELD(requests),
      ARRAY(rules, rule_count, listed_rule));

struct tell_request {
    int pane;
    const char *text;
    bool submit;
};
CODEC(tell_request, FIELD(pane), FIELD(text), FIELD(submit));

/* "agent.prompt" and "agent.wait", about a pane or a branch. */
struct prompt_request {
    int pane;
    const char *branch;
    char *text;
    bool wait;         /* for the prompt's turn to end */
    struct strv until; /* states; by default any but working */
    int seconds;
};
CODEC(prompt_request, FIELD(pane), FIELD(branch), FIELD(text), FIELD(wait), FIELD(until),
      FIELD(seconds));

struct prompt_result {
    int pane;
    const char *branch, *agent;
    enum agent_state state;
    int turns;
    const char *question, *screen;
    bool pasted, sent, timed_out;
};
CODEC(prompt_result, OR_NULL(pane), FIELD(branch), FIELD(agent), ENUM(state, agent_state_names),
      FIELD(turns), FIELD(question), FIELD(screen), FIELD(pasted), FIELD(sent), FIELD(timed_out));

/* "branch.actions": what the branch's tools offer. */
struct actions_request {
    const char *branch, *action;
};
CODEC(actions_request, FIELD(branch), FIELD(action));
