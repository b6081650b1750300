/* The actions that the selected branch's tools offer. */
#include "ui/dashboard/dashboard.h"

#include "base/text.h"
#include "ui/core/desktop.h"
#include "ui/mux/mux.h"
#include "ui/widgets/dialog.h"

static void run_on_host(struct app *app, const struct listed_action *action)
{
    const char *script = action->auto_return
                             ? "exec sh -c \"$1\""
                             : "sh -c \"$1\"; status=$?; printf 'Press Enter to return. '; "
                               "read -r _; exit $status";
    int status = app_run_outside(app, LIST("sh", "-c", script, "sh", action->text));
    if (status)
        app_say(app, ROLE_BAD, "%s ended with status %d", action->label, status);
}

static void perform(struct app *app, json_t *offered, const char *index)
{
    PARSED(action_list, list, offered);
    const struct listed_action *action = &list.actions[strtoul(index, NULL, 10)];
    const char *text = action->text, *branch = list.branch;
    if (!text) {
        dialog_message(app, action->label, text_or(action->error, ""));
    } else if (action->agent) {
        agent_start_with(app, PACK(start_request, {branch}, action->agent, .as_is = true));
    } else if (action->type == TOOL_ACTION_SHELL) {
        app_call(app, "pane.new",
                 PACK(new_pane_request, branch, .argv = strv_borrow(LIST("bash", "-c", text)),
                      .cols = app->cols, .rows = app->rows - 2, .closes = action->auto_return),
                 mux_show_answer, app);
    } else if (action->requires_running && list.status != STATUS_RUNNING) {
        app_say(app, ROLE_WARNING, "Start %s first", branch);
    } else if (action->type == TOOL_ACTION_COMMAND) {
        run_on_host(app, action);
    } else if (action->type == TOOL_ACTION_URL) {
        desktop_open(app, text);
    } else {
        desktop_copy(app, text, strlen(text));
        app_say(app, ROLE_GOOD, "Copied");
    }
}

static void add_actions(struct picker *picker, const struct action_list *list, bool usual)
{
    EACH (action, list->actions, list->count) {
        AUTO_FREE char *index = mem_printf("%td", action - list->actions);
        if ((list->chosen && text_equal(action->action, list->chosen->action)) == usual)
            picker_add(picker, index, action->label, action->action);
    }
}

/* The template's default action comes first. */
static void on_actions(void *user, json_t *offered, const struct error *error)
{
    if (dialog_error(user, error))
        return;
    PARSED(action_list, list, offered);
    const char *branch = list.branch;
    if (!list.count) {
        app_say(user, ROLE_WARNING, "No tool in %s has an action", branch);
        return;
    }
    AUTO_FREE char *title = mem_printf("Actions in %s", branch);
    struct picker *picker = dialog_pick(user, title, perform, json_incref(offered));
    add_actions(picker, &list, true);
    add_actions(picker, &list, false);
}

static void list_actions(struct view *view, int argument UNUSED)
{
    const char *name = dashboard_branch(view->app)->info.name;
    if (name)
        app_call(view->app, "branch.actions", PACK(branch_request, name), on_actions, view->app);
}

const struct context tools_context = {
    "tools", "Its tools",
    (const struct action[]){{"actions", "run one of its tools' actions", list_actions}, {0}}};
