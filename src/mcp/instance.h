/* An instance is a branch that an agent made over MCP. This is what is stored with it. */
#pragma once

#include "branch/branch.h"
#include "mcp/messages.h"

/* A command or a delegated agent; see task.h. */
struct mcp_task {
    char *id, *kind, *title, *cwd;
    char *key;                        /* for idempotency */
    bool foreground;                  /* a call is waiting for it */
    char *agent, *model, *session_id; /* of a delegate, like the next two */
    int64_t max_turns;
    int pane; /* where the user has joined it */
    int run;  /* how many there have been; the rest is of the latest */
    int64_t started;
    enum run_state state;
    struct maybe_int exit_code;
    bool cancelled;
    json_t *problem; /* the error, if it failed to start */
};
CODEC(mcp_task, FIELD(id), FIELD(kind), FIELD(title), FIELD(cwd), FIELD(key), FIELD(foreground),
      FIELD(agent), FIELD(model), FIELD(session_id), FIELD(max_turns), FIELD(pane), FIELD(run),
      FIELD(started), ENUM(state, run_state_names), FIELD(exit_code), FIELD(cancelled),
      FIELD(problem));

struct mcp_instance {
    int version;
    char *session; /* that has it, until that is seen to have ended */
    char *client, *purpose, *key, *forked_from;
    bool kept; /* it is the user's now */
    struct mcp_task *tasks;
    size_t task_count;
};
CODEC(mcp_instance, FIELD(version), FIELD(session), FIELD(client), FIELD(purpose), FIELD(key),
      FIELD(forked_from), FIELD(kept), ARRAY(tasks, task_count, mcp_task));

enum { INSTANCE_FORMAT = 1 };
extern const struct setting instance_setting;

/* Never NULL. Its version is 0 for any other branch, and for a record of a later release. */
struct mcp_instance *instance_of(const struct branch *branch);
bool instance_is_one(const struct branch *branch); /* `branch` may be NULL, in the next too */
bool instance_is_held_by(const struct branch *branch, const char *session);
/* A kept instance is hidden from all agents once its session has ended. */
bool instance_is_released(const struct branch *branch);
bool instance_save(struct branch *branch, struct error *error);
void instance_refresh(struct branch *branch); /* notices the end of its session */
void instance_describe(const struct branch *branch, json_t *listing);
