/* What the dashboard shows of a branch's tasks, and the way from there to them. */

#include "base/record.h"
#include "base/text.h"
#include "ui/attempts/attempts.h"
#include "ui/dashboard/dashboard.h"
#include "ui/mux/mux.h"
#include "ui/widgets/dialog.h"

static void join(struct app *app, json_t *data UNUSED, const char *id)
{
    app_call(app, "mcp.join", PACK(join_request, id), mux_show_answer, app);
}

static void offer_delegated(struct app *app, const struct instance_listing *mcp)
{
    struct picker *picker = dialog_pick(app, "Join or watch", join, NULL);
    for (size_t i = mcp->task_count; i-- > 0;) {
        const struct listed_task *task = &mcp->tasks[i];
        AUTO_FREE char *aside =
            mem_printf("%s · %s", text_or(task->agent, "command"), run_state_names[task->state]);
        picker_add(picker, task->id, task->title, aside);
    }
}

static void offer_tasks(struct app *app)
{
    AUTO_STRV struct strv seen = {0};
    struct picker *picker = NULL;
    EACH (branch, app->state.branches, app->state.branch_count) {
        const struct attempt_listing *task = &branch->task;
        const char *name = task->name;
        if (!name || strv_contains(&seen, name))
            continue;
        picker = picker ? picker : dialog_pick(app, "Compare the attempts at", attempts_open, NULL);
        picker_add(picker, name, name, task->agent);
        strv_add(&seen, name);
    }
    AUTO_FREE char *key = context_key_name(app, dashboard_context.name, "new-task");
    if (!picker)
        app_say(app, ROLE_MUTED, "There is no task; %s starts one", key);
}

void task_show(struct view *view, int argument UNUSED)
{
    const struct branch_row *row = dashboard_row(view->app);
    const struct branch_listing *branch =
        row->kind == LISTED_TASK ? row->branch : dashboard_branch(view->app);
    json_auto_t *name = json_string(branch->info.name);
    if (branch->task.name)
        attempts_open(view->app, name, branch->task.name);
    else if (branch->mcp && branch->mcp->task_count)
        offer_delegated(view->app, branch->mcp);
    else
        offer_tasks(view->app);
}

char *task_summary(const struct branch_listing *branch)
{
    const struct instance_listing *mcp = branch->mcp;
    if (!mcp)
        return branch->task.name ? mem_printf("task %s", branch->task.name) : NULL;
    int running = 0;
    EACH (task, mcp->tasks, mcp->task_count)
        running += task->state == RUN_RUNNING;
    struct buf text = {0};
    buf_printf(&text, "mcp %s", instance_state_names[mcp->state]);
    if (running)
        buf_printf(&text, ", %d running", running);
    if (mcp->purpose)
        buf_printf(&text, ": %s", mcp->purpose);
    return buf_take(&text);
}

bool task_has_delegate_at_work(const struct branch_listing *branch)
{
    for (size_t i = 0; branch->mcp && i < branch->mcp->task_count; i++)
        if (branch->mcp->tasks[i].agent && branch->mcp->tasks[i].state == RUN_RUNNING)
            return true;
    return false;
}
