/* The detail pane: the selected branch's screen, graphs, processes, network or timeline. */
#include "ui/dashboard/dashboard.h"

#include "base/text.h"
#include "ui/network/network.h"
#include "ui/processes/processes.h"
#include "ui/timeline/timeline.h"
#include "ui/widgets/graph.h"

/* Those with `embed` are views of their own too, which `open` shows on the whole screen. */
static const struct {
    const char *name, *brief;
    struct view *(*embed)(struct app *app, const char *branch);
    void (*open)(struct app *app, const char *branch);
} pages[PAGE_COUNT] = {
    [PAGE_SCREEN] = {"Screen", "Screen"},
    [PAGE_GRAPHS] = {"Graphs", "Graphs"},
    [PAGE_TOTALS] = {"All graphs", "All"},
    [PAGE_PROCESSES] = {"Processes", "Processes", processes_embed, processes_open},
    [PAGE_NETWORK] = {"Network", "Network", network_embed, network_open},
    [PAGE_TIMELINE] = {"Timeline", "Timeline", timeline_embed, timeline_open},
};

static void drop_view(struct details *details)
{
    if (details->view) {
        control_forget(details->view->app->control, details->view);
        view_free(details->view);
    }
    details->view = NULL;
    mem_replace(&details->view_branch, NULL);
}

void details_follow_cursor(struct dashboard *dashboard)
{
    struct details *details = &dashboard->details;
    const char *name = dashboard_branch(dashboard->view.app)->info.name;
    if (!text_equal(name, details->view_branch))
        drop_view(details);
    if (name && !details->view && pages[details->page].embed) {
        details->view = pages[details->page].embed(dashboard->view.app, name);
        details->view_branch = mem_strdup(name);
    }
    preview_follow_cursor(dashboard);
}

void details_changed(struct details *details)
{
    if (details->view && details->view->ops->changed)
        details->view->ops->changed(details->view);
}

void details_show(struct dashboard *dashboard, enum page page)
{
    drop_view(&dashboard->details);
    dashboard->details.page = page;
    dashboard->details.enlarged &=
        !pages[page].open; /* those have a whole screen with keys of its own */
    if (page == PAGE_TOTALS)
        app_recall_all_usage(dashboard->view.app);
}

void details_turn(struct view *view, int step)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    details_show(dashboard, (dashboard->details.page + PAGE_COUNT + step) % PAGE_COUNT);
}

void details_enlarge(struct view *view, int argument UNUSED)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    struct details *details = &dashboard->details;
    if (!details->enlarged && details->view)
        pages[details->page].open(view->app, details->view_branch);
    else
        details->enlarged = !details->enlarged;
    dashboard->templates_focused = false;
}

void details_click(struct dashboard *dashboard, int col)
{
    const int *edges = dashboard->details.edges;
    for (enum page page = 0; page < PAGE_COUNT; page++)
        if (col >= edges[page] && col < edges[page + 1])
            details_show(dashboard, page);
}

/* Short of room, the branch's name goes first, and then the pages that are not shown. */
static void draw_tabs(struct dashboard *dashboard, struct canvas border, const char *name)
{
    struct details *details = &dashboard->details;
    enum { KEYS_WIDTH = 5 };
    int full = 0, brief = 0;
    for (enum page page = 0; page < PAGE_COUNT; page++) {
        full += text_width(pages[page].name) + 2;
        brief += text_width(pages[page].brief) + 2;
    }
    int col = name && full + KEYS_WIDTH + text_width(name) + 3 <= border.cols
                  ? draw_printf(border, 0, 0, ROLE_HEADING, " %s: ", name)
                  : 0;
    for (enum page page = 0; page < PAGE_COUNT; page++) {
        bool current = page == details->page;
        details->edges[page] = border.col + col;
        if (current || brief <= border.cols)
            col = draw_printf(border, col, 0, current ? ROLE_TAB_CURRENT : ROLE_MUTED, " %s ",
                              full + KEYS_WIDTH <= border.cols ? pages[page].name
                                                               : pages[page].brief);
    }
    details->edges[PAGE_COUNT] = border.col + col;
    AUTO_FREE char *previous =
        context_key_name(dashboard->view.app, overview_context.name, "previous-page");
    AUTO_FREE char *next =
        context_key_name(dashboard->view.app, overview_context.name, "next-page");
    AUTO_FREE char *keys = mem_printf(" %s %s ", previous, next);
    if (col + text_width(keys) <= border.cols)
        draw_right(border, border.cols, 0, ROLE_KEY, keys);
}

static void draw_graphs(struct canvas canvas, const json_t *samples)
{
    int across = canvas.rows < 8 ? 4 : 2, down = FIGURE_COUNT / across;
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        int col = figure % across, row = figure / across;
        int left = canvas.cols * col / across, top = canvas.rows * row / down;
        graph_box(draw_part(canvas, left, top, canvas.cols * (col + 1) / across - left,
                            canvas.rows * (row + 1) / down - top),
                  samples, figure);
    }
}

/* Of every branch, or of one group's. */
static json_t *add_up(const struct app *app, const struct branch_row *group, int length)
{
    json_auto_t *series = json_array();
    EACH (branch, app->state.branches, app->state.branch_count)
        if (!group || row_holds(group, branch))
            json_array_append(series, (json_t *)column_samples(app, branch));
    return graph_add_up(series, length);
}

void details_draw(struct dashboard *dashboard, struct canvas canvas)
{
    struct app *app = dashboard->view.app;
    struct details *details = &dashboard->details;
    const struct branch_listing *branch = dashboard_branch(app);
    const struct branch_row *row = dashboard_row(app);
    bool of_many = details->page == PAGE_TOTALS || (!branch->json && !details->typing);
    if (!canvas.rows || !canvas.cols)
        return;
    struct canvas box = draw_box(canvas, NULL, details->typing);
    struct canvas top = draw_part(canvas, 1, 0, box.cols, 1);
    details->top = canvas.row;
    memset(details->edges, 0, sizeof details->edges);
    if (details->typing)
        preview_draw_title(dashboard, top);
    else if (of_many && details->page != PAGE_TOTALS)
        draw_printf(top, 0, 0, ROLE_HEADING, " All of %s ",
                    row->kind == LISTED_TASK ? row->branch->task.name
                                             : row_project_name(app, row->checkout));
    else
        draw_tabs(dashboard, top, of_many ? NULL : branch->info.name);
    json_auto_t *samples =
        of_many ? add_up(app, details->page == PAGE_TOTALS || !row->key ? NULL : row, 2 * box.cols)
                : json_incref((json_t *)column_samples(app, branch));
    if (!of_many && branch->json)
        app_recall_usage(app, branch->info.id);
    if (of_many || details->page == PAGE_GRAPHS) {
        draw_graphs(box, samples);
        return;
    }
    if (details->view)
        details->view->ops->draw(details->view, box);
    else
        preview_draw(dashboard, box);
    struct canvas bottom = draw_part(canvas, 1, canvas.rows - 1, box.cols, 1);
    AUTO_FREE char *key = context_key_name(app, overview_context.name, "answer");
    AUTO_FREE char *hint = details->preview && !details->typing && *key
                               ? mem_printf(" %s %s ", key, branch->agent.state ? "answer" : "type")
                               : mem_strdup("");
    draw_right(bottom, bottom.cols, 0,
               branch->agent.state == AGENT_NEEDS_YOU ? ROLE_TAB_ALERT : ROLE_KEY, hint);
    graph_strip(draw_part(bottom, 0, 0, bottom.cols - text_width(hint), 1), samples);
}

void details_free(struct details *details)
{
    drop_view(details);
    pane_client_free(details->preview);
}
