/* What the tools share: finding what a session may touch, waiting, and their output's fields. */
#include "mcp/tool_call.h"

#include "base/text.h"
#include "mcp/instance.h"
#include "pane/panes.h"

#include <time.h>

void tool_free(struct tool_call *call)
{
    call_request_free(&call->request);
    tool_arguments_free(&call->args);
    mcp_task_free(&call->task);
    strv_free(&call->watched);
    json_decref(call->output);
    mcp_policy_free(&call->policy);
    free(call->instance);
    buf_free(&call->printed[0]);
    buf_free(&call->printed[1]);
}

/* The user's own branches get the same answer as those that do not exist. */
struct branch *tool_branch(struct job *job, struct tool_call *call)
{
    struct branch *branch = branch_by_name(call->core, call->instance, NULL);
    if (instance_is_held_by(branch, call->request.session))
        return branch;
    if (instance_is_one(branch) && !instance_of(branch)->kept)
        error_set(job_error(job), "Take it over with adopt_instance.",
                  "%s belongs to another session", call->instance);
    else
        error_set(job_error(job), "list_instances shows yours.",
                  "you have no instance named \"%.80s\"", call->instance);
    return NULL;
}

void tool_named_instance(struct job *job, struct tool_call *call)
{
    mem_replace(&call->instance, call->args.instance);
    tool_branch(job, call);
}

struct mcp_task *tool_find_task(const struct tool_call *call, const char *id,
                                struct branch **branch)
{
    const struct core *core = call->core;
    for (size_t i = 0; i < core->branch_count; i++) {
        *branch = core->branches[i];
        if (instance_is_held_by(*branch, call->request.session) && mcp_task_find(*branch, id))
            return mcp_task_find(*branch, id);
    }
    return NULL;
}

void tool_set_task(struct tool_call *call, const struct branch *branch, const struct mcp_task *task)
{
    mem_replace(&call->instance, branch->name);
    mem_replace(&call->task.id, task->id);
    mem_replace(&call->task.kind, task->kind);
}

struct mcp_task *tool_task(struct tool_call *call)
{
    struct mcp_task *task =
        mcp_task_find(branch_by_name(call->core, call->instance, NULL), call->task.id);
    return task ? task : &call->task;
}

void tool_named_task(struct job *job, struct tool_call *call)
{
    struct branch *branch;
    struct mcp_task *task = tool_find_task(call, call->args.task_id, &branch);
    if (task)
        tool_set_task(call, branch, task);
    else
        error_set(job_error(job),
                  "list_instances shows the tasks. Another session's need adopt_instance first.",
                  "you have no task \"%.80s\"", call->args.task_id);
}

void tool_await_usable(struct job *job, struct tool_call *call)
{
    struct branch *branch = tool_branch(job, call);
    if (branch && branch_is_stopped(branch))
        error_set(job_error(job), "Start it with start_instance.", "%s is stopped", branch->name);
    else if (branch && branch_status(branch) == STATUS_PAUSED)
        error_set(job_error(job), "Only the user can resume it.", "%s is paused", branch->name);
    else if (branch)
        branch_await(branch, job, BRANCH_USABLE);
}

int64_t tool_number(struct maybe_int given, int64_t usual, int64_t most)
{
    return given.known ? CLAMP(given.value, 0, most) : usual;
}

void tool_set_deadline(struct job *job, struct tool_call *call, int64_t seconds)
{
    call->deadline = uv_now(job_loop(job)) + seconds * 1000;
}

bool tool_wait_more(struct job *job, struct tool_call *call)
{
    uint64_t now = uv_now(job_loop(job));
    if (now >= call->deadline)
        return false;
    mcp_tasks_await(call->core, job, call->deadline - now);
    job_repeat(job);
    return true;
}

void tool_add(struct tool_call *call, json_t *fields)
{
    json_object_update_new(call->output, fields);
}

json_t *tool_time(int64_t seconds)
{
    return json_string(text_format_time(seconds).text);
}

bool tool_is_attached(const struct branch *branch, const struct mcp_task *task)
{
    const struct pane *pane = panes_find(panes_of(branch->core), task->pane, NULL);
    return pane && text_equal(pane->branch_id, branch->id) && !pane->exited && !pane->interrupted &&
           !mcp_task_is_running(branch, task);
}

json_t *tool_describe_task(const struct branch *branch, const struct mcp_task *task)
{
    return json_pack("{ss ss ss ss* ss si so* so* ss* so}", "task_id", task->id, "instance",
                     branch->name, "kind", task->kind, "agent", task->agent, "state",
                     tool_is_attached(branch, task) ? "attached"
                                                    : run_state_names[mcp_task_state(branch, task)],
                     "run", task->run, "exit_code",
                     task->exit_code.known ? json_integer(task->exit_code.value) : NULL,
                     "cancelled", task->cancelled ? json_true() : NULL, "model", task->model,
                     "started_at", tool_time(task->started));
}
