/* The dashboard's keys for the selected template, and for the actions of a branch's tools. */
#include "base/record.h"
#include "base/text.h"
#include "template/details.h"
#include "ui/agent_start.h"
#include "ui/dashboard.h"
#include "ui/desktop.h"
#include "ui/dialog.h"
#include "ui/jobs.h"
#include "ui/mux/mux.h"
#include "ui/pager.h"

enum { LABEL_WIDTH = 20 };

static json_t *name_template(const struct app *app, const char *name)
{
    return json_pack("{ss so}", "template", name, "folder", record_pack_bytes(app->folder));
}

static bool failed(struct app *app, const struct error *error)
{
    if (error)
        dialog_error(app, error);
    return error;
}

/* The pager scrolls sideways, but a list of packages or an error reads better wrapped. */
static void add_row(struct pager *pager, const char *label, const char *value, enum role role)
{
    size_t room = MAX(pager->view.app->cols - LABEL_WIDTH - 4, LABEL_WIDTH);
    for (; *value; label = "") {
        const char *gap = strlen(value) > room ? memrchr(value, ' ', room) : NULL;
        gap = gap ? gap : value + MIN(strlen(value), room);
        while ((*gap & 0xc0) == 0x80) /* not within a character */
            gap--;
        AUTO_FREE char *line =
            mem_printf(" %-*s%.*s", LABEL_WIDTH, label, (int)(gap - value), value);
        pager_add(pager, role, line, strlen(line))->key_width = LABEL_WIDTH;
        value = gap + (*gap == ' ');
    }
}

static void on_details(void *user, json_t *details, const struct error *error)
{
    if (failed(user, error))
        return;
    struct pager *pager = pager_open(user, record_text(details, "name"));
    AUTO_STRV struct strv rows = {0};
    details_rows(details, &rows);
    enum role role = ROLE_TEXT;
    for (size_t i = 0; i < rows.count; i += 2) {
        const char *label = rows.items[i];
        if (*label)
            role = text_equal(label, "error") ? ROLE_BAD
                   : text_equal(label, "warnings") || text_equal(label, "needs approval")
                       ? ROLE_WARNING
                       : ROLE_TEXT;
        add_row(pager, label, rows.items[i + 1], role);
    }
}

static const char *selected_template(const struct view *view)
{
    return record_text(dashboard_template(view->app), "name");
}

static void show_details(struct view *view, int argument UNUSED)
{
    if (selected_template(view))
        app_call(view->app, "template.show", name_template(view->app, selected_template(view)),
                 on_details, view->app);
}

/* An approval is asked for outside, by the command that shows exactly what it then approves. */
static void on_checked(void *user, json_t *details, const struct error *error)
{
    struct app *app = user;
    const char *name = record_text(details, "name");
    if (failed(app, error))
        return;
    if (json_array_size(json_object_get(details, "needs_approval")) &&
        app_run_outside(app, LIST(app->paths->self, "templates", "approve", name)) != 0) {
        app_say(app, ROLE_WARNING, "%s is not approved", name);
        return;
    }
    AUTO_FREE char *key = context_key_name(app, "templates", "build");
    AUTO_FREE char *success = mem_printf("%s is built", name);
    app_say(app, ROLE_TEXT, "Building %s; %s again shows the log", name, key);
    app_request(app, "template.build", name_template(app, name), success);
}

static void build(struct view *view, int argument UNUSED)
{
    const char *name = selected_template(view);
    const json_t *job = name ? app_job_for(view->app, name) : NULL;
    if (job)
        jobs_open_log(view->app, (int)record_int(job, "id"));
    else if (name)
        app_call(view->app, "template.show", name_template(view->app, name), on_checked, view->app);
}

static void edit(struct view *view, int argument UNUSED)
{
    struct app *app = view->app;
    AUTO_FREE char *name = mem_strdup(selected_template(view));
    if (!name)
        return;
    if (app_run_outside(app, LIST(app->paths->self, "templates", "edit", name)) == 0)
        app_say(app, ROLE_GOOD, "%s is valid", name);
    else
        app_say(app, ROLE_BAD, "%s has errors, or the editor failed", name);
    app_request(app, "template.list", name_template(app, name), NULL);
}

static const struct context templates_context = {
    "templates", "The selected template",
    (const struct action[]){
        {"details", "show what it holds", show_details, 0, ACTION_HINT},
        {"build", "build it, or follow its build's log", build, 0, ACTION_HINT},
        {"edit", "edit it in your editor", edit, 0, ACTION_HINT},
        {0},
    }};

static void on_pane_made(void *user, json_t *result, const struct error *error)
{
    if (!failed(user, error))
        mux_show_pane(user, json_object_get(result, "pane"));
}

static void run_on_host(struct app *app, const json_t *action)
{
    const char *script = record_bool(action, "auto_return")
                             ? "exec sh -c \"$1\""
                             : "sh -c \"$1\"; status=$?; printf 'Press Enter to return. '; "
                               "read -r _; exit $status";
    int status = app_run_outside(app, LIST("sh", "-c", script, "sh", record_text(action, "text")));
    if (status)
        app_say(app, ROLE_BAD, "%s ended with status %d", record_text(action, "label"), status);
}

static void perform(struct app *app, json_t *offered, const char *index)
{
    const json_t *action =
        json_array_get(json_object_get(offered, "actions"), strtoul(index, NULL, 10));
    const char *type = record_text(action, "type"), *text = record_text(action, "text");
    const char *branch = record_text(offered, "branch");
    if (!text) {
        dialog_message(app, record_text(action, "label"), record_text_or(action, "error", ""));
    } else if (record_text(action, "agent")) {
        agent_start_with(app, json_pack("{ss ss sb}", "name", branch, "agent",
                                        record_text(action, "agent"), "as_is", true));
    } else if (text_equal(type, "shell")) {
        app_call(app, "pane.new",
                 json_pack("{ss s[sss] si si sb}", "branch", branch, "argv", "bash", "-c", text,
                           "cols", app->cols, "rows", app->rows - 2, "closes",
                           record_bool(action, "auto_return")),
                 on_pane_made, app);
    } else if (record_bool(action, "requires_running") &&
               !text_equal(record_text(offered, "status"), "running")) {
        app_say(app, ROLE_WARNING, "Start %s first", branch);
    } else if (text_equal(type, "command")) {
        run_on_host(app, action);
    } else if (text_equal(type, "url")) {
        desktop_open(app, text);
    } else {
        desktop_copy(app, text, strlen(text));
        app_say(app, ROLE_GOOD, "Copied");
    }
}

static void add_actions(struct picker *picker, const json_t *offered, bool usual)
{
    size_t i;
    json_t *action;
    json_array_foreach (json_object_get(offered, "actions"), i, action) {
        AUTO_FREE char *index = mem_printf("%zu", i);
        if (json_equal(action, json_object_get(offered, "chosen")) == usual)
            picker_add(picker, index, record_text(action, "label"), record_text(action, "action"));
    }
}

/* The template's default action comes first. */
static void on_actions(void *user, json_t *offered, const struct error *error)
{
    if (failed(user, error))
        return;
    const char *branch = record_text(offered, "branch");
    if (!json_array_size(json_object_get(offered, "actions"))) {
        app_say(user, ROLE_WARNING, "No tool in %s has an action", branch);
        return;
    }
    AUTO_FREE char *title = mem_printf("Actions in %s", branch);
    struct picker *picker = dialog_pick(user, title, perform, json_incref(offered));
    add_actions(picker, offered, true);
    add_actions(picker, offered, false);
}

static void list_actions(struct view *view, int argument UNUSED)
{
    const char *name = record_text(dashboard_branch(view->app), "name");
    if (name)
        app_call(view->app, "branch.actions", json_pack("{ss}", "branch", name), on_actions,
                 view->app);
}

static const struct context tools_context = {
    "tools", "Its tools",
    (const struct action[]){{"actions", "run one of its tools' actions", list_actions}, {0}}};

const struct context *const template_contexts[] = {&templates_context, &tools_context, NULL};
