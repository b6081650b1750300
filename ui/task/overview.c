/* What the dashboard shows of a branch's tasks, and the way from there to them. */
#include "ui/task/task.h"

#include "base/record.h"
#include "base/text.h"
#include "ui/dashboard.h"
#include "ui/dialog.h"
#include "ui/mux/mux.h"

static void on_joined(void *app, json_t *result, const struct error *error)
{
    if (error)
        dialog_error(app, error);
    else
        mux_show_pane(app, json_object_get(result, "pane"));
}

static void join(struct app *app, json_t *data UNUSED, const char *id)
{
    app_call(app, "mcp.join", json_pack("{ss}", "task", id), on_joined, app);
}

static void offer_delegated(struct app *app, const json_t *tasks)
{
    struct picker *picker = dialog_pick(app, "Join or watch", join, NULL);
    for (size_t i = json_array_size(tasks); i-- > 0;) {
        const json_t *task = json_array_get(tasks, i);
        AUTO_FREE char *aside = mem_printf("%s · %s", record_text_or(task, "agent", "command"),
                                           record_text(task, "state"));
        picker_add(picker, record_text(task, "id"), record_text(task, "title"), aside);
    }
}

static void offer_tasks(struct app *app)
{
    AUTO_STRV struct strv seen = {0};
    struct picker *picker = NULL;
    size_t i;
    const json_t *branch;
    json_array_foreach (json_object_get(app->state, "branches"), i, branch) {
        const json_t *task = json_object_get(branch, "task");
        const char *name = record_text(task, "name");
        if (!name || strv_contains(&seen, name))
            continue;
        picker = picker ? picker : dialog_pick(app, "Compare the attempts at", task_compare, NULL);
        picker_add(picker, name, name, record_text(task, "agent"));
        strv_add(&seen, name);
    }
    AUTO_FREE char *key = context_key_name(app, dashboard_context.name, "new-task");
    if (!picker)
        app_say(app, ROLE_MUTED, "There is no task; %s starts one", key);
}

void task_show(struct view *view, int argument UNUSED)
{
    const json_t *branch = dashboard_branch(view->app);
    const char *task = record_text(json_object_get(branch, "task"), "name");
    const json_t *delegated = json_object_get(json_object_get(branch, "mcp"), "tasks");
    if (task)
        task_compare(view->app, json_object_get(branch, "name"), task);
    else if (json_array_size(delegated))
        offer_delegated(view->app, delegated);
    else
        offer_tasks(view->app);
}

char *task_summary(const json_t *branch)
{
    const json_t *mcp = json_object_get(branch, "mcp"), *task = json_object_get(branch, "task");
    const char *purpose = record_text(mcp, "purpose");
    if (!mcp)
        return task ? mem_printf("task %s", record_text(task, "name")) : NULL;
    int running = 0;
    size_t i;
    json_array_foreach (json_object_get(mcp, "tasks"), i, task)
        running += text_equal(record_text(task, "state"), "running");
    struct buf text = {0};
    buf_printf(&text, "mcp %s", record_text(mcp, "state"));
    if (running)
        buf_printf(&text, ", %d running", running);
    if (purpose)
        buf_printf(&text, ": %s", purpose);
    return buf_take(&text);
}

bool task_has_delegate_at_work(const json_t *branch)
{
    size_t i;
    const json_t *task;
    json_array_foreach (json_object_get(json_object_get(branch, "mcp"), "tasks"), i, task)
        if (record_text(task, "agent") && text_equal(record_text(task, "state"), "running"))
            return true;
    return false;
}

void task_draw_name(struct canvas cell, int col, enum role role, const char *name)
{
    int room = cell.cols - col;
    const char *end = strrchr(name, '-');
    if (text_width(name) <= room || !end || text_width(end) > room / 2)
        draw_text(cell, col, 0, role, name);
    else
        draw_printf(cell, col, 0, role, "%.*s…%s", room - text_width(end) - 1, name, end);
}
