/* Where the dashboard's parts go, from 40 columns up to a wall. */
#include "ui/dashboard/dashboard.h"

#include "ui/dashboard/hosts.h"

enum { LEAST_FOR_TEMPLATES = 72, LEAST_FOR_DETAILS = 16, LEAST_DETAIL_ROWS = 7, LIST_FRAME = 3 };

/* The list has the rows that it needs, as long as the details keep some. */
static int list_height(const struct dashboard *dashboard, int rows)
{
    const struct branch_rows *list = &dashboard->rows;
    if (dashboard->details.typing || dashboard->details.enlarged)
        return rows < LEAST_FOR_DETAILS ? 0 : LIST_FRAME + MIN((int)list->count, MAX(rows / 10, 1));
    if (rows < LEAST_FOR_DETAILS)
        return dashboard->templates_focused ? 0 : rows;
    int wanted = MAX((int)list->count, 1) + LIST_FRAME - !list->names.count;
    int least =
        dashboard->view.app->state.branch_count ? rows / 4 : 0; /* so that it seldom jumps */
    return MIN(MAX(wanted, least), rows - MAX(LEAST_DETAIL_ROWS, rows * 3 / 10));
}

static int side_width(const struct dashboard *dashboard, int cols)
{
    if (dashboard->details.typing || dashboard->details.enlarged)
        return 0;
    return cols >= LEAST_FOR_TEMPLATES    ? CLAMP(cols / 5, 20, 36)
           : dashboard->templates_focused ? cols
                                          : 0;
}

void dashboard_draw(struct view *view, struct canvas canvas)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    int order = dashboard->options.order;
    if (order < COLUMNS && column_kinds[order].is_figure)
        selection_list(dashboard);
    projects_follow_cursor(dashboard);
    details_follow_cursor(dashboard);
    int top = list_height(dashboard, canvas.rows), side = side_width(dashboard, canvas.cols);
    struct canvas below = draw_part(canvas, 0, top, canvas.cols, canvas.rows);
    int hosts = MIN(hosts_count(view->app) ? (int)hosts_count(view->app) + 2 : 0, below.rows / 2);
    branch_list_draw(dashboard, draw_part(canvas, 0, 0, canvas.cols, top));
    template_list_draw(dashboard, draw_part(below, 0, 0, side, below.rows - hosts));
    hosts_draw_box(view->app, draw_part(below, 0, below.rows - hosts, side, hosts));
    below = draw_part(below, side, 0, below.cols, below.rows);
    if (view->app->state.branch_count || dashboard->details.typing)
        details_draw(dashboard, below);
    else
        tips_draw_welcome(view->app, below);
}
