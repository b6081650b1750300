/*
 * The tools of MCP, which src/mcp/tools.yaml describes. They run here, in the one process that sees
 * every session, so that the limits hold across sessions. Each is a routine over a `struct
 * tool_call`, in a job outside the branch's queue: its steps find the branch anew, as it may have
 * gone.
 */
#pragma once

#include "mcp/policy.h"
#include "mcp/task.h"
#include "server/feature.h"

struct tool_call {
    struct core *core;
    struct call_request request;
    struct tool_arguments args;
    struct mcp_policy policy;
    char *instance;       /* its name */
    struct mcp_task task; /* only its id counts; see tool_task() */
    struct strv watched;  /* ids of tasks */
    int creation;         /* the job that makes the instance, or 0 */
    uint64_t began, deadline;
    struct buf printed[2];
    json_t *output;
};

struct tool {
    const char *name;
    struct tool_call *(*run)(struct job *job, struct tool_call call); /* a routine */
};

void tool_free(struct tool_call *call);

extern const struct tool instance_tools[], task_tools[], result_tools[]; /* each ends with {0} */

/* Where these fail, they fail the step. */
struct branch *tool_branch(struct job *job, struct tool_call *call); /* that this session holds */
void tool_named_instance(struct job *job, struct tool_call *call);   /* a step: takes "instance" */
void tool_named_task(struct job *job, struct tool_call *call);       /* a step: takes "task_id" */
void tool_await_usable(struct job *job, struct tool_call *call);     /* a step */
/* The session's task with that id, and its branch; or NULL. */
struct mcp_task *tool_find_task(const struct tool_call *call, const char *id,
                                struct branch **branch);
void tool_set_task(struct tool_call *call, const struct branch *branch,
                   const struct mcp_task *task);
/* The call's task as it is now. One that has gone, or none at all, reads as lost. */
struct mcp_task *tool_task(struct tool_call *call);
/* An argument that is a number, which the caller may leave out or set too high. */
int64_t tool_number(struct maybe_int given, int64_t usual, int64_t most);
#define TOOL_ONE_OF(job, call, one, other)       \
    (!(call)->args.one != !(call)->args.other || \
     error_set(job_error(job), NULL, "give either " #one " or " #other))
void tool_set_deadline(struct job *job, struct tool_call *call, int64_t seconds);
/* Repeats the step after a change. False, having done nothing, once the deadline has passed. */
bool tool_wait_more(struct job *job, struct tool_call *call);
void tool_add(struct tool_call *call, json_t *fields); /* to the output; takes them */
/* Whether the user is in its conversation, in a pane. */
bool tool_is_attached(const struct branch *branch, const struct mcp_task *task);
json_t *tool_describe_task(const struct branch *branch, const struct mcp_task *task);
json_t *tool_time(int64_t seconds);

/* tools_instances.c */
/* Starts to make the instance that the arguments ask for, or finds the one that their key made. */
void instances_create(struct job *job, struct tool_call *call);
void instances_abandon(struct job *job, struct tool_call *call);    /* undoes that */
struct branch *instances_find_by_key(const struct tool_call *call); /* or NULL */
void instances_check_approval(struct job *job,
                              struct tool_call *call); /* a step: it may be withdrawn */
/* Its tools and agents. With `to_use`, NULL unless the template is approved and built. */
json_t *instances_abilities(const struct tool_call *call, const char *template, bool to_use,
                            struct error *error);

/* tools_tasks.c */
/* With "ask", has the instance's agent read the `text`, or else those files of call->task. */
void tasks_ask(struct job *job, struct tool_call *call, const struct buf *text,
               const char *const *files);
/* tools_results.c: reads the ends of call->task's output, and then adds them to the call's. */
void results_read_streams(struct job *job, struct tool_call *call, size_t size);
void results_add_streams(struct tool_call *call, size_t size);
