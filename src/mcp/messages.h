/* What `coppice mcp` asks of the server, and what listings say of instances. */
#pragma once

#include "base/codec.h"

/* Those of all the tools together. tools.yaml says which has which, and what they mean. */
struct tool_arguments {
    const char *instance, *template, *from_instance, *name_hint, *purpose, *idempotency_key;
    const char *command, *cwd, *ask;
    json_t *env;
    struct buf input;
    const char *instruction, *skill, *args, *agent, *model, *message;
    const char *task_id, *stream, *path;
    struct strv task_ids;
    bool force, background, events, stat;
    struct maybe_int timeout_seconds, wait_seconds, max_turns, max_output_bytes, max_bytes, offset;
};
CODEC(tool_arguments, FIELD(instance), FIELD(template), FIELD(from_instance), FIELD(name_hint),
      FIELD(purpose), FIELD(idempotency_key), FIELD(command), FIELD(cwd), FIELD(ask), FIELD(env),
      FIELD_AS("stdin", input), FIELD(instruction), FIELD(skill), FIELD(args), FIELD(agent),
      FIELD(model), FIELD(message), FIELD(task_id), FIELD(stream), FIELD(path), FIELD(task_ids),
      FIELD(force), FIELD(background), FIELD(events), FIELD(stat), FIELD(timeout_seconds),
      FIELD(wait_seconds), FIELD(max_turns), FIELD(max_output_bytes), FIELD(max_bytes),
      FIELD(offset));

/* "mcp.call". The result's "output" is the tool's. */
struct call_request {
    const char *session, *client;
    const char *folder; /* where the session began */
    const char *tool;
    json_t *arguments; /* which the caller has checked against the tool's schema */
    json_t *user_env;  /* as user_env_find() has it */
};
CODEC(call_request, FIELD(session), FIELD(client), BYTES(folder), FIELD(tool), FIELD(arguments),
      FIELD(user_env));

/* "mcp.join". */
struct join_request {
    const char *task;
};
CODEC(join_request, FIELD(task));

/* Listings show a task as running, finished or lost. */
enum run_state { RUN_LOST, RUN_STARTING, RUN_RUNNING, RUN_FINISHED, RUN_FAILED };
static const char *const run_state_names[] = {"lost", "starting", "running", "finished", "failed"};

struct listed_task {
    const char *id, *title, *agent;
    enum run_state state;
    struct maybe_int exit_code;
};
CODEC(listed_task, FIELD(id), FIELD(title), IF_SET(agent), ENUM(state, run_state_names),
      IF_SET(exit_code));

enum instance_state { INSTANCE_ORPHANED, INSTANCE_HELD, INSTANCE_KEPT };
static const char *const instance_state_names[] = {"orphaned", "held", "kept"};

/* "mcp" in a branch's listing. */
struct instance_listing {
    enum instance_state state;
    const char *client, *purpose;
    struct listed_task *tasks;
    size_t task_count;
};
CODEC(instance_listing, ENUM(state, instance_state_names), FIELD(client), FIELD(purpose),
      ARRAY(tasks, task_count, listed_task));
