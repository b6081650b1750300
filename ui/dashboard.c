#include "ui/dashboard.h"

#include "base/config.h"
#include "base/record.h"
#include "base/text.h"
#include "ui/agent_start.h"
#include "ui/commands.h"
#include "ui/dialog.h"
#include "ui/fuzzy.h"
#include "ui/hosts.h"
#include "ui/mux/mux.h"
#include "ui/restore.h"
#include "ui/task/task.h"

enum { DEEPEST = 32 };

static struct dashboard *dashboard_of(const struct app *app)
{
    return (struct dashboard *)app->dashboard;
}

json_t *dashboard_branch(const struct app *app)
{
    return json_array_get(dashboard_of(app)->branches, dashboard_of(app)->branch);
}

json_t *dashboard_template(const struct app *app)
{
    const struct dashboard *dashboard = dashboard_of(app);
    return dashboard->template_count > (size_t)dashboard->template
               ? dashboard->templates[dashboard->template].template
               : NULL;
}

void dashboard_chosen(const struct app *app, struct strv *names)
{
    strv_extend(names, strv_list(&dashboard_of(app)->marked));
    if (!names->count && dashboard_branch(app))
        strv_add(names, record_text(dashboard_branch(app), "name"));
}

static void add_children(struct dashboard *dashboard, const char *parent, int depth)
{
    const struct app *app = dashboard->view.app;
    size_t i;
    json_t *template;
    json_array_foreach (json_object_get(app->state, "templates"), i, template) {
        const char *own = record_text(template, "parent");
        if (parent ? !text_equal(own, parent) : app_named(app, "templates", own) != NULL)
            continue;
        if (text_equal(record_text(template, "name"), dashboard->template_name))
            dashboard->template = (int)dashboard->template_count;
        ARRAY_PUSH(dashboard->templates, dashboard->template_count) =
            (struct template_row){template, depth};
        if (depth < DEEPEST)
            add_children(dashboard, record_text(template, "name"), depth + 1);
    }
}

static void list_rows(struct dashboard *dashboard)
{
    const struct app *app = dashboard->view.app;
    json_array_clear(dashboard->branches);
    size_t i;
    json_t *branch;
    json_array_foreach (json_object_get(app->state, "branches"), i, branch) {
        const char *name = record_text(branch, "name");
        if (!fuzzy_match(buf_text(&dashboard->filter.text), name, NULL, NULL))
            continue;
        if (text_equal(name, dashboard->branch_name))
            dashboard->branch = (int)json_array_size(dashboard->branches);
        json_array_append(dashboard->branches, branch);
    }
    dashboard->branch = CLAMP(dashboard->branch, 0, (int)json_array_size(dashboard->branches) - 1);
    for (i = dashboard->marked.count; i-- > 0;)
        if (!app_named(app, "branches", dashboard->marked.items[i]))
            strv_remove(&dashboard->marked, dashboard->marked.items[i]);
    dashboard->template_count = 0;
    add_children(dashboard, NULL, 0);
    dashboard->template = CLAMP(dashboard->template, 0, (int)dashboard->template_count - 1);
}

void dashboard_select(struct app *app, const char *branch)
{
    struct dashboard *dashboard = dashboard_of(app);
    mem_replace(&dashboard->branch_name, branch);
    dashboard->templates_focused = false;
    list_rows(dashboard);
}

/* On the very first run there is nothing else to do, so the first template builds unasked. */
static void build_first_template(struct app *app)
{
    size_t i;
    json_t *template;
    json_array_foreach (json_object_get(app->state, "templates"), i, template)
        if (record_bool(template, "built"))
            return;
    if (!json_array_size(json_object_get(app->state, "branches")))
        app_request(app, "template.build", json_pack("{ss}", "template", FIRST_TEMPLATE),
                    FIRST_TEMPLATE " is built");
}

static void dashboard_changed(struct view *view)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    list_rows(dashboard);
    if (!dashboard->greeted)
        build_first_template(view->app);
    dashboard->greeted = true;
}

static void drop_preview(void *user)
{
    struct dashboard *dashboard = user;
    pane_client_free(dashboard->preview);
    dashboard->preview = NULL;
    app_redraw(dashboard->view.app);
}

static void on_preview_updated(void *user)
{
    struct dashboard *dashboard = user;
    if (app_top(dashboard->view.app) == &dashboard->view) {
        pane_client_next(dashboard->preview);
        app_repaint(dashboard->view.app);
    }
}

struct picture *dashboard_preview(struct dashboard *dashboard)
{
    static const struct pane_client_events events = {.updated = on_preview_updated,
                                                     .lost = drop_preview};
    struct app *app = dashboard->view.app;
    int id = mux_pane_of(app, record_text(dashboard_branch(app), "name"));
    if (id != dashboard->preview_id) {
        pane_client_free(dashboard->preview);
        dashboard->preview = NULL;
    }
    dashboard->preview_id = id;
    if (id && !dashboard->preview)
        dashboard->preview = pane_client_open(&app->loop, app->paths, id, &events, dashboard);
    if (!dashboard->preview)
        return NULL;
    pane_client_next(dashboard->preview);
    return pane_client_picture(dashboard->preview);
}

static void select_row(struct dashboard *dashboard, bool in_templates, int row)
{
    const struct app *app = dashboard->view.app;
    dashboard->templates_focused = in_templates;
    *(in_templates ? &dashboard->template : &dashboard->branch) = row;
    mem_replace(
        in_templates ? &dashboard->template_name : &dashboard->branch_name,
        record_text(in_templates ? dashboard_template(app) : dashboard_branch(app), "name"));
}

static int row_count(const struct dashboard *dashboard, bool in_templates)
{
    return (int)(in_templates ? dashboard->template_count : json_array_size(dashboard->branches));
}

static void dashboard_move(struct view *view, enum motion motion)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    bool in_templates =
        motion == MOTION_LEFT || (motion != MOTION_RIGHT && dashboard->templates_focused);
    select_row(dashboard, in_templates,
               view_apply_motion(motion, in_templates ? dashboard->template : dashboard->branch,
                                 row_count(dashboard, in_templates), dashboard->branch_list.rows));
}

static void click(struct dashboard *dashboard, const struct mouse *mouse, bool in_templates)
{
    struct canvas list = in_templates ? dashboard->template_list : dashboard->branch_list;
    int row =
        mouse->row - list.row + (in_templates ? dashboard->template_top : dashboard->branch_top);
    if (mouse->col >= list.col && mouse->col < list.col + list.cols && mouse->row >= list.row &&
        mouse->row < list.row + list.rows && row < row_count(dashboard, in_templates))
        select_row(dashboard, in_templates, row);
}

/* While the filter is typed, the form's keys are looked up here, as the dashboard is no dialog. */
static void type_filter(struct dashboard *dashboard, const struct input_event *event)
{
    const struct app *app = dashboard->view.app;
    const char *action =
        event->kind == INPUT_KEY ? keymap_action(app->keymap, form_context.name, event->key) : NULL;
    if (text_equal(action, "cancel"))
        field_set(&dashboard->filter, "", false);
    if (text_equal(action, "next") || text_equal(action, "previous"))
        dashboard_move(&dashboard->view, text_equal(action, "next") ? MOTION_DOWN : MOTION_UP);
    else if (action)
        dashboard->filtering = false;
    else
        field_input(&dashboard->filter, app, event);
    list_rows(dashboard);
}

static void dashboard_input(struct view *view, const struct input_event *event)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    if (event->kind == INPUT_MOUSE && event->mouse.action == MOUSE_PRESS) {
        click(dashboard, &event->mouse, true);
        click(dashboard, &event->mouse, false);
    } else if (dashboard->filtering) {
        type_filter(dashboard, event);
    }
}

static void new_branch(struct view *view, int argument UNUSED)
{
    bool from_selected = ((struct dashboard *)view)->templates_focused;
    dashboard_ask_new_branch(
        view->app, from_selected ? record_text(dashboard_template(view->app), "name") : NULL);
}

static void switch_list(struct view *view, int argument UNUSED)
{
    ((struct dashboard *)view)->templates_focused ^= true;
}

static void filter(struct view *view, int begin)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    dashboard->filtering = begin;
    dashboard->templates_focused &= !begin;
    if (!begin) {
        field_set(&dashboard->filter, "", false);
        strv_free(&dashboard->marked);
        list_rows(dashboard);
    }
}

static void show_tab(struct view *view, int index)
{
    mux_show_tab(view->app, index);
}

const struct context dashboard_context = {
    "dashboard", "The dashboard",
    (const struct action[]){
        {"new", "make a branch", new_branch, 0, ACTION_HINT},
        {"new-agent", "start an agent, in a new branch or one that you have", agent_ask_start, 0,
         ACTION_HINT, "agent"},
        {"log-in", "give an agent's account a new API key", agent_ask_log_in},
        {"new-task", "set agents to work on a prompt, each in a new branch", task_ask_new},
        {"tasks", "compare a task's attempts, or join a task from MCP", task_show},
        {"hosts", "show the hosts, and try those that are offline", hosts_show},
        {"restore", "bring back a destroyed branch, or what a rollback replaced", restore_show},
        {"switch-list", "between templates and branches", switch_list},
        {"next-alert", "go to the next pane that needs you, or is done", mux_go_to_waiting},
        {"filter", "filter the branches by name", filter, true, ACTION_HINT},
        {"clear", "clear the filter and the marks", filter, false},
        {"tab-2", "go to tab 2", show_tab, 0},
        {"tab-3", "go to tab 3", show_tab, 1},
        {"tab-4", "go to tab 4", show_tab, 2},
        {"tab-5", "go to tab 5", show_tab, 3},
        {"leave", "leave; branches and panes keep running", commands_quit},
        {0},
    }};

const struct context welcome_context = {
    "welcome", "While there is no branch",
    (const struct action[]){{"first-agent", "start an agent", agent_ask_start}, {0}}};

static void open_shell(struct view *view, int another)
{
    const char *name = record_text(dashboard_branch(view->app), "name");
    if (name)
        mux_open(view->app, LIST(name), another);
}

static void mark(struct view *view, int argument UNUSED)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    const char *name = record_text(dashboard_branch(view->app), "name");
    if (name && !strv_contains(&dashboard->marked, name))
        strv_add(&dashboard->marked, name);
    else
        strv_remove(&dashboard->marked, name);
    dashboard_move(view, MOTION_DOWN);
}

static void tile(struct view *view, int argument UNUSED)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    AUTO_STRV struct strv names = {0};
    strv_extend(&names, strv_list(&dashboard->marked));
    for (size_t i = 0; !dashboard->marked.count && i < json_array_size(dashboard->branches); i++)
        if (text_equal(record_text(json_array_get(dashboard->branches, i), "status"), "running"))
            strv_add(&names, record_text(json_array_get(dashboard->branches, i), "name"));
    strv_free(&dashboard->marked);
    if (names.count)
        mux_open(view->app, strv_list(&names), false);
}

static void stop_branches(struct app *app, json_t *names, const char *answer UNUSED)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        app_request(app, "branch.stop", json_pack("{sO}", "branch", json_array_get(names, i)),
                    NULL);
}

static void start_or_stop(struct view *view, int argument UNUSED)
{
    AUTO_STRV struct strv names = {0};
    dashboard_chosen(view->app, &names);
    bool started = false;
    for (size_t i = 0; i < names.count; i++) {
        if (text_equal(record_text(app_named(view->app, "branches", names.items[i]), "status"),
                       "stopped")) {
            app_request(view->app, "branch.start", json_pack("{ss}", "branch", names.items[i]),
                        NULL);
            started = true;
        }
    }
    AUTO_FREE char *listed = strv_join(&names, ", ");
    AUTO_FREE char *question = mem_printf("Shut %s down? Programs end; files stay.", listed);
    if (names.count && !started)
        dialog_confirm(view->app, "Stop", question, stop_branches,
                       record_pack_list(strv_list(&names)));
}

const struct context branches_context = {
    "branches", "The selected branch",
    (const struct action[]){
        {"shell", "go to its pane, or open a shell", open_shell, false, ACTION_HINT},
        {"new-shell", "open another shell in a new tab", open_shell, true},
        {"mark", "mark it, or unmark it", mark},
        {"tile", "tile the marked branches, or all that run", tile},
        {"start-stop", "start or stop it, or those marked", start_or_stop},
        {0},
    }};

static void dashboard_contexts(struct view *view, const struct context **contexts)
{
    const struct dashboard *dashboard = (struct dashboard *)view;
    const char *const *names =
        dashboard->templates_focused ? LIST("templates", "dashboard", "list", "global")
        : dashboard_branch(view->app)
            ? LIST("branches", "work", "dashboard", "tools", "egress", "access", "list", "global")
        : dashboard->filter.text.length ? LIST("dashboard", "list", "global")
                                        : LIST("welcome", "dashboard", "list", "global");
    for (; !dashboard->filtering && *names; names++)
        if ((*contexts = context_find(*names)))
            contexts++;
}

static void dashboard_free(struct view *view)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    pane_client_free(dashboard->preview);
    json_decref(dashboard->branches);
    strv_free(&dashboard->marked);
    buf_free(&dashboard->filter.text);
    free(dashboard->templates);
    free(dashboard->branch_name);
    free(dashboard->template_name);
}

struct view *dashboard_new(struct app *app)
{
    static const struct view_ops ops = {dashboard_draw, dashboard_contexts, dashboard_input,
                                        dashboard_move, dashboard_changed,  .free = dashboard_free};
    struct dashboard *dashboard = mem_alloc(sizeof *dashboard);
    *dashboard = (struct dashboard){{&ops, app}, json_array()};
    return &dashboard->view;
}
