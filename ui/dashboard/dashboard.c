#include "ui/dashboard/dashboard.h"

#include "base/config.h"
#include "base/text.h"
#include "builder/messages.h"
#include "ui/dashboard/hosts.h"
#include "ui/help/help.h"
#include "ui/mux/mux.h"
#include "ui/widgets/dialog.h"
#include "ui/widgets/fuzzy.h"

enum { DEEPEST = 32 };

static struct dashboard *dashboard_of(const struct app *app)
{
    return (struct dashboard *)app->dashboard;
}

const struct branch_listing *dashboard_branch(const struct app *app)
{
    const struct dashboard *dashboard = dashboard_of(app);
    return dashboard->branch_count > (size_t)dashboard->branch
               ? dashboard->branches[dashboard->branch]
               : listing_branch(&app->state, NULL);
}

const char *dashboard_template(const struct app *app)
{
    const struct dashboard *dashboard = dashboard_of(app);
    return dashboard->template_count > (size_t)dashboard->template
               ? dashboard->templates[dashboard->template].template->name
               : NULL;
}

void dashboard_chosen(const struct app *app, struct strv *names)
{
    strv_extend(names, strv_list(&dashboard_of(app)->marked));
    if (!names->count && dashboard_branch(app)->json)
        strv_add(names, dashboard_branch(app)->info.name);
}

static bool is_template(const struct app *app, const char *name)
{
    EACH (template, app->state.templates, app->state.template_count)
        if (text_equal(template->name, name))
            return true;
    return false;
}

static void add_children(struct dashboard *dashboard, const char *parent, int depth)
{
    const struct app *app = dashboard->view.app;
    EACH (template, app->state.templates, app->state.template_count) {
        if (parent ? !text_equal(template->parent, parent) : is_template(app, template->parent))
            continue;
        if (text_equal(template->name, dashboard->template_name))
            dashboard->template = (int)dashboard->template_count;
        ARRAY_PUSH(dashboard->templates, dashboard->template_count) =
            (struct template_row){template, depth};
        if (depth < DEEPEST)
            add_children(dashboard, template->name, depth + 1);
    }
}

static void list_rows(struct dashboard *dashboard)
{
    const struct app *app = dashboard->view.app;
    dashboard->branch_count = 0;
    EACH (branch, app->state.branches, app->state.branch_count) {
        const char *name = branch->info.name;
        if (!fuzzy_match(buf_text(&dashboard->filter.text), name, NULL, NULL))
            continue;
        if (text_equal(name, dashboard->branch_name))
            dashboard->branch = (int)dashboard->branch_count;
        ARRAY_PUSH(dashboard->branches, dashboard->branch_count) = branch;
    }
    dashboard->branch = CLAMP(dashboard->branch, 0, (int)dashboard->branch_count - 1);
    for (size_t i = dashboard->marked.count; i-- > 0;)
        if (!listing_branch(&app->state, dashboard->marked.items[i])->json)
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
    EACH (template, app->state.templates, app->state.template_count)
        if (template->built)
            return;
    if (!app->state.branch_count)
        dialog_request(app, "template.build", PACK(template_request, FIRST_TEMPLATE),
                       FIRST_TEMPLATE " is built");
}

static void dashboard_changed(struct view *view)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    list_rows(dashboard);
    if (!dashboard->greeted) {
        build_first_template(view->app);
        setup_offer(view->app);
    }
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
    int id = mux_pane_of(app, dashboard_branch(app)->info.name);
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
    mem_replace(in_templates ? &dashboard->template_name : &dashboard->branch_name,
                in_templates ? dashboard_template(app) : dashboard_branch(app)->info.name);
}

static int row_count(const struct dashboard *dashboard, bool in_templates)
{
    return (int)(in_templates ? dashboard->template_count : dashboard->branch_count);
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
    dashboard_ask_new_branch(view->app, from_selected ? dashboard_template(view->app) : NULL);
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
        {"setup", "give this project's branches its tools and dependencies", setup_run},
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
        {"leave", "leave; branches and panes keep running", app_leave},
        {0}}};

const struct context welcome_context = {
    "welcome", "While there is no branch",
    (const struct action[]){{"first-agent", "start an agent", agent_ask_start}, {0}}};

static void dashboard_contexts(struct view *view, const struct context **contexts)
{
    const struct dashboard *dashboard = (struct dashboard *)view;
    const struct context *on_branch[] = {&branches_context, &work_context,   &dashboard_context,
                                         &tools_context,    &egress_context, &access_context};
    if (dashboard->filtering)
        return;
    if (dashboard->templates_focused)
        *contexts++ = &templates_context;
    else if (!dashboard->branch_count && !dashboard->filter.text.length)
        *contexts++ = &welcome_context;
    if (!dashboard->templates_focused && dashboard->branch_count)
        contexts = mempcpy(contexts, on_branch, sizeof on_branch);
    else
        *contexts++ = &dashboard_context;
    contexts[0] = &list_context;
    contexts[1] = &global_context;
}

static void dashboard_free(struct view *view)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    pane_client_free(dashboard->preview);
    free(dashboard->branches);
    included_files_free(&dashboard->included);
    strv_free(&dashboard->marked);
    buf_free(&dashboard->filter.text);
    free(dashboard->templates);
    free(dashboard->branch_name);
    free(dashboard->template_name);
}

struct view *dashboard_new(struct app *app)
{
    static const struct view_ops ops = {
        dashboard_draw,    .contexts = dashboard_contexts, dashboard_input,  dashboard_move,
        dashboard_changed, .free = dashboard_free,         dashboard_branch, dashboard_select};
    struct dashboard *dashboard = mem_alloc(sizeof *dashboard);
    *dashboard = (struct dashboard){{&ops, app}};
    return &dashboard->view;
}
