/* How an agent takes a task with nobody at its terminal: `delegate` in its file. */
#pragma once

#include "base/yaml.h"

/* Its nodes and texts belong to the agent's file. */
struct delegate {
    struct strv command;                  /* empty if it takes no such task */
    struct strv model, max_turns, resume; /* the flags for each; empty if it has none */
    const char *permission_mode;          /* its own name for full access */
    bool prepares;                        /* the agent's `prepare` runs first */
    bool takes_summary_model;
    const struct yaml_node *events; /* checked rules for mcp/transcript.h; NULL for plain text */
};

bool delegate_read(struct delegate *delegate, const struct yaml_node *node, struct error *error);
void delegate_free(struct delegate *delegate);

struct delegate_options {
    const char *model, *conversation, *prepare; /* each may be NULL */
    long max_turns;                             /* or 0 */
};

/* The command reads its prompt from stdin, however the agent takes it. */
void delegate_command(const struct delegate *delegate, struct delegate_options options,
                      struct strv *argv);
