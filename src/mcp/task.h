/*
 * MCP's tasks: commands and delegated agents that run detached in an instance, and so outlive the
 * session and the server. Their output stays in the guest (task.sh). A job in a queue named by the
 * task's id follows each run, and keeps its record current.
 *
 * A pointer to a task is valid only until one is added or removed, so jobs keep its id.
 */
#pragma once

#include "agent/definition.h"
#include "mcp/instance.h"

/* The steps that wait for any task to change. */
struct mcp_tasks {
    struct sleeper **sleepers;
    size_t sleeper_count;
};

struct mcp_tasks *mcp_tasks_of(const struct core *core);
/* Follows again the runs that an earlier server or a lost link has left unwatched. */
void mcp_tasks_reattach(struct branch *branch);
/* Makes the step wait until some task changes, for `ms` at most and never above a second. */
void mcp_tasks_await(struct core *core, struct job *job, uint64_t ms);

#define EACH_TASK(task, branch) \
    EACH (task, instance_of(branch)->tasks, instance_of(branch)->task_count)

/* NULL if there is none, or for a NULL `branch`. */
struct mcp_task *mcp_task_find(const struct branch *branch, const char *id);
struct mcp_task *mcp_task_add(struct branch *branch, const char *kind, const char *title);
void mcp_task_remove(struct branch *branch, const char *id);
enum run_state mcp_task_state(const struct branch *branch,
                              const struct mcp_task *task); /* as listed */
bool mcp_task_is_running(const struct branch *branch, const struct mcp_task *task);

/* As its file is now, and valid until that is next read. NULL for a command, or if it has gone. */
const struct agent *mcp_task_agent(struct core *core, const struct mcp_task *task);

struct mcp_task_run {
    const char *const *argv;
    const char *input;
    size_t input_length;
    const char *quoted; /* files that follow its input, as ID/NAME, with spaces between; or NULL */
};

void mcp_task_launch(struct branch *branch, struct mcp_task *task, struct mcp_task_run run);
/* Runs a verb of task.sh in the current step. `out` may be NULL. */
void mcp_task_call(struct job *job, const struct branch *branch, const struct mcp_task *task,
                   const char *const *verb_and_args, struct buf *out);
void mcp_task_command(const struct mcp_task *task, const char *const *verb_and_args,
                      struct strv *argv);
/* Ends its processes, in a job of its own. Its state follows. */
void mcp_task_cancel(const struct branch *branch, struct mcp_task *task);
