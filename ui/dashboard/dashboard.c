#include "ui/dashboard/dashboard.h"

#include "base/config.h"
#include "base/text.h"
#include "builder/messages.h"
#include "ui/dashboard/everything.h"
#include "ui/dashboard/hosts.h"
#include "ui/help/help.h"
#include "ui/mux/mux.h"
#include "ui/widgets/dialog.h"

struct dashboard *dashboard_of(const struct app *app)
{
    return (struct dashboard *)app->dashboard;
}

const char *dashboard_prompt(const struct branch_listing *branch)
{
    return text_or(branch->task.prompt,
                   text_or(branch->topic.prompt, branch->mcp ? branch->mcp->purpose : NULL));
}

void dashboard_chosen(const struct app *app, struct strv *names)
{
    strv_extend(names, strv_list(&dashboard_of(app)->marked));
    if (!names->count && dashboard_branch(app)->json)
        strv_add(names, dashboard_branch(app)->info.name);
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
    selection_list(dashboard);
    template_list_fill(dashboard);
    details_changed(&dashboard->details);
    if (!dashboard->greeted) {
        build_first_template(view->app);
        setup_offer(view->app);
    }
    dashboard->greeted = true;
}

static void dashboard_move(struct view *view, enum motion motion)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    bool goes_back = motion == MOTION_UP || motion == MOTION_PAGE_UP || motion == MOTION_HALF_UP;
    if (dashboard->details.typing)
        return;
    dashboard->templates_focused =
        motion == MOTION_LEFT || (motion != MOTION_RIGHT && dashboard->templates_focused);
    dashboard->details.enlarged &= !dashboard->templates_focused;
    if (dashboard->templates_focused)
        template_list_select(dashboard, view_apply_motion(motion, dashboard->template,
                                                          (int)dashboard->template_count,
                                                          dashboard->template_list.rows));
    else
        selection_set(dashboard,
                      view_apply_motion(motion, dashboard->row, (int)dashboard->rows.count,
                                        dashboard->branch_list.rows),
                      goes_back ? -1 : 1);
}

/* `above` is how many rows over it count too. */
static bool is_within(const struct mouse *mouse, struct canvas list, int above)
{
    return list.rows && mouse->col >= list.col && mouse->col < list.col + list.cols &&
           mouse->row >= list.row - above && mouse->row < list.row + list.rows;
}

static void click(struct dashboard *dashboard, const struct mouse *mouse)
{
    struct canvas branches = dashboard->branch_list, templates = dashboard->template_list;
    int template = mouse->row - templates.row + dashboard->template_top;
    if (is_within(mouse, branches, 1)) {
        dashboard->details.typing = false;
        branch_list_click(dashboard, mouse->col - branches.col, mouse->row - branches.row);
    } else if (is_within(mouse, templates, 0) && (size_t)template <dashboard->template_count) {
        template_list_select(dashboard, template);
    } else if (mouse->row == dashboard->details.top && !dashboard->details.typing) {
        details_click(dashboard, mouse->col);
    }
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
    else if (field_input(&dashboard->filter, app, event))
        selection_follow_filter(dashboard);
    selection_list(dashboard);
}

static void dashboard_input(struct view *view, const struct input_event *event)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    if (event->kind == INPUT_MOUSE && event->mouse.action == MOUSE_PRESS) {
        click(dashboard, &event->mouse);
    } else if (dashboard->details.typing) {
        preview_type(dashboard, event);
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
    dashboard_move(view,
                   ((struct dashboard *)view)->templates_focused ? MOTION_RIGHT : MOTION_LEFT);
}

static void filter(struct view *view, int begin)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    dashboard->filtering = begin;
    dashboard->templates_focused &= !begin;
    if (!begin) {
        field_set(&dashboard->filter, "", false);
        strv_free(&dashboard->marked);
        dashboard->details.enlarged = false;
        selection_list(dashboard);
    }
}

static void show_tab(struct view *view, int index)
{
    mux_show_tab(view->app, index);
}

const struct context dashboard_context = {
    "dashboard", "The dashboard",
    (const struct action[]){
        {"new-task", "set agents to work on a prompt, each in a new branch", task_ask_new, 0,
         ACTION_HINT, "task"},
        {"new", "make a branch", new_branch, 0, ACTION_HINT, "branch"},
        {"filter", "filter by name, project, prompt or state", filter, true, ACTION_HINT},
        {"new-agent", "start an agent, in a new branch or one that you have", agent_ask_start, 0,
         ACTION_HINT, "agent"},
        {"log-in", "give an agent's account a new API key", agent_ask_log_in},
        {"setup", "give this project's branches its tools and dependencies", setup_run},
        {"tasks", "compare a task's attempts, or join a task from MCP", task_show},
        {"hosts", "show the hosts, and try those that are offline", hosts_show},
        {"restore", "bring back a destroyed branch, or what a rollback replaced", restore_show},
        {"stop-all", "stop every branch", everything_ask_stop},
        {"bring-back", "bring back all that ran before a stop or a reboot", everything_ask_start},
        {"switch-list", "between templates and branches", switch_list},
        {"next-alert", "go to the next pane that needs you, or is done", mux_go_to_waiting},
        {"clear", "clear the filter and the marks", filter, false},
        {"tab-2", "go to tab 2", show_tab, 0},
        {"tab-3", "go to tab 3", show_tab, 1},
        {"tab-4", "go to tab 4", show_tab, 2},
        {"tab-5", "go to tab 5", show_tab, 3},
        {"leave", "leave; branches and panes keep running", app_leave},
        {0}}};

const struct context welcome_context = {
    "welcome", "Where there is no branch yet",
    (const struct action[]){{"first-agent", "start an agent", agent_ask_start}, {0}}};

/* It comes after the other contexts, so that its keys hide none that a user has bound there. */
const struct context overview_context = {
    "overview", "The list and the details",
    (const struct action[]){
        {"answer", "type into the branch's pane from here, as to answer its agent",
         preview_begin_typing},
        {"project", "go to another project, also one without branches", projects_ask, 0,
         ACTION_HINT},
        {"sort", "sort by who needs you, or by a column", selection_ask_order, 0, ACTION_HINT},
        {"fold", "fold this task or project, or open it", selection_fold, false, ACTION_HINT},
        {"fold-project", "fold this project, or open it", selection_fold, true},
        {"next-page", "details: screen, graphs, processes, network, timeline", details_turn, 1},
        {"previous-page", "the same, backwards", details_turn, -1},
        {"enlarge", "give the details the whole screen, or take it back", details_enlarge},
        {0}}};

const struct context group_context = {
    "group", "A folded project or task",
    (const struct action[]){{"unfold", "open it", selection_fold, false, ACTION_HINT}, {0}}};

static void dashboard_contexts(struct view *view, const struct context **contexts)
{
    const struct dashboard *dashboard = (struct dashboard *)view;
    const struct context *on_branch[] = {&branches_context, &work_context,   &dashboard_context,
                                         &tools_context,    &egress_context, &access_context};
    const struct branch_row *row = dashboard_row(view->app);
    if (dashboard->details.typing)
        *contexts = &typing_context;
    if (dashboard->filtering || dashboard->details.typing)
        return;
    if (dashboard->templates_focused)
        *contexts++ = &templates_context;
    else if (row->is_folded && row->count)
        *contexts++ = &group_context;
    else if (row->kind != LISTED_BRANCH && !dashboard->filter.text.length)
        *contexts++ = &welcome_context;
    if (!dashboard->templates_focused && row->kind == LISTED_BRANCH)
        contexts = mempcpy(contexts, on_branch, sizeof on_branch);
    else
        *contexts++ = &dashboard_context;
    contexts[0] = &list_context;
    contexts[1] = &overview_context;
    contexts[2] = &global_context;
}

static void dashboard_free(struct view *view)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    details_free(&dashboard->details);
    rows_free(&dashboard->rows);
    json_decref(dashboard->names);
    included_files_free(&dashboard->included);
    strv_free(&dashboard->marked);
    strv_free(&dashboard->options.folded);
    strv_free(&dashboard->options.projects);
    buf_free(&dashboard->filter.text);
    void *owned[] = {dashboard->templates,    dashboard->row_key,        dashboard->template_name,
                     dashboard->first_folder, dashboard->first_checkout, dashboard->followed};
    for (size_t i = 0; i < COUNT(owned); i++)
        free(owned[i]);
}

struct view *dashboard_new(struct app *app)
{
    static const struct view_ops ops = {dashboard_draw,    .contexts = dashboard_contexts,
                                        dashboard_input,   dashboard_move,
                                        dashboard_changed, .free = dashboard_free,
                                        dashboard_branch,  dashboard_select,
                                        legend_add,        preview_end_typing};
    struct dashboard *dashboard = mem_alloc(sizeof *dashboard);
    *dashboard = (struct dashboard){{&ops, app}};
    selection_load(dashboard);
    projects_begin(dashboard);
    return &dashboard->view;
}
