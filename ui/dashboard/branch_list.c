/* Drawing the list of branches, and clicks in it. */
#include "ui/dashboard/dashboard.h"
#include "ui/network/network.h"

#include "base/text.h"
#include "ui/dashboard/posture.h"
#include "ui/review/standing.h"
#include "ui/widgets/graph.h"

enum { GAP = 2, TITLE_END = 11, FILTER_WIDTH = 32 };

static struct canvas cell(struct canvas line, const int widths[COLUMNS], enum column column)
{
    int col = 0;
    for (enum column before = 0; before < column; before++)
        col += widths[before];
    return draw_part(line, col, 0, widths[column] - GAP, 1);
}

static void draw_cell(const struct app *app, const struct branch_listing *branch,
                      struct canvas canvas, enum column column)
{
    const struct column_kind *kind = &column_kinds[column];
    AUTO_PHRASE struct phrase phrase = {0};
    if (canvas.cols && kind->say)
        kind->say(app, branch, &phrase);
    else if (canvas.cols)
        graph_sparkline(canvas, column_samples(app, branch), FIGURE_CPU);
    phrase_draw(&phrase, canvas,
                kind->is_figure ? MAX(canvas.cols - phrase_width(&phrase, 1), 0) : 0);
}

static void draw_branch(const struct dashboard *dashboard, const struct branch_row *row,
                        struct canvas line)
{
    const char *name = row->branch->info.name;
    bool marked = strv_contains(&dashboard->marked, name);
    draw_text(line, 1, 0, marked ? ROLE_WARNING : ROLE_MUTED,
              marked ? "✓" : text_or(row->bracket, ""));
    draw_name(cell(line, dashboard->widths, COLUMN_NAME), 2, marked ? ROLE_WARNING : ROLE_TEXT,
              name);
    for (enum column column = COLUMN_NAME + 1; column < COLUMNS; column++)
        draw_cell(dashboard->view.app, row->branch, cell(line, dashboard->widths, column), column);
}

static void draw_folded_task(const struct dashboard *dashboard, const struct branch_row *row,
                             struct canvas line)
{
    const int *widths = dashboard->widths;
    draw_text(line, 1, 0, ROLE_MUTED, "+");
    draw_name(cell(line, widths, COLUMN_NAME), 2, ROLE_TEXT, row->branch->task.name);
    draw_cell(dashboard->view.app, row->branch, cell(line, widths, COLUMN_STATE), COLUMN_STATE);
    draw_cell(dashboard->view.app, row->branch, cell(line, widths, COLUMN_TOPIC), COLUMN_TOPIC);
    int working = 0, failed = 0;
    const struct listings *state = &dashboard->view.app->state;
    EACH (branch, state->branches, state->branch_count) {
        working += row_holds(row, branch) && branch->agent.state == AGENT_WORKING;
        failed += row_holds(row, branch) && branch->task.test == TEST_FAILED;
    }
    AUTO_PHRASE struct phrase phrase = {.gap = ", "};
    phrase_add(&phrase, ROLE_MUTED, "%d attempt%s", row->count, text_plural(row->count));
    if (failed)
        phrase_add(&phrase, ROLE_BAD, "%d failed", failed);
    if (working)
        phrase_add(&phrase, ROLE_ACCENT, "%d working", working);
    phrase_draw(&phrase, line, cell(line, widths, COLUMN_WORK).col - line.col);
}

static void draw_project(const struct app *app, const struct branch_row *row, struct canvas line,
                         bool current)
{
    const char *name = row_project_name(app, row->checkout);
    AUTO_FREE char *place = projects_place(row->checkout);
    AUTO_PHRASE struct phrase phrase = {.gap = "  "};
    phrase_add(&phrase, ROLE_HEADING, "%s%s", row->is_folded ? "+" : "", name);
    if (row->is_folded || !row->count)
        phrase_add(&phrase, ROLE_TEXT, row->count ? "%d branch%s" : "no branches yet", row->count,
                   row->count > 1 ? "es" : "");
    if (row->is_folded && row->waiting)
        phrase_add(&phrase, ROLE_WARNING, "%d need%s you", row->waiting,
                   row->waiting > 1 ? "" : "s");
    int col = phrase_draw(&phrase, line, current || row->is_folded || !row->count);
    if (*place)
        draw_printf(line, col + 2, 0, ROLE_MUTED, "%s%s%s", place, row->git_branch ? " on " : "",
                    text_or(row->git_branch, ""));
}

/* What the row has no room for goes in the frame below the list. */
static void draw_summary(const struct app *app, const struct branch_listing *branch,
                         struct canvas border)
{
    AUTO_PHRASE struct phrase phrase = {.gap = " · "};
    phrase_add(&phrase, ROLE_MUTED, "%s", branch->info.parent);
    if (listing_project(branch))
        phrase_add(&phrase, ROLE_MUTED, "%s", row_project_name(app, listing_project(branch)));
    for (int kind = PORT_GRANT; kind >= PORT_FORWARD; kind--)
        EACH (port, branch->ports, branch->port_count)
            if ((int)port->kind == kind)
                phrase_add(&phrase,
                           port->problem        ? ROLE_BAD
                           : kind == PORT_GRANT ? ROLE_WARNING
                                                : ROLE_GOOD,
                           "%s:%d", kind == PORT_GRANT ? "reaches host" : "serves ",
                           port->host_port);
    standing_say_long(app, branch, &phrase);
    AUTO_FREE char *purpose = task_summary(branch);
    if (purpose)
        phrase_add(&phrase, ROLE_ACCENT, "%.*s", (int)text_clip(purpose, 50), purpose);
    if (branch->work.unfetched)
        phrase_add(&phrase, ROLE_MUTED, "%d commit%s to fetch", (int)branch->work.unfetched,
                   text_plural(branch->work.unfetched));
    if (branch->net.requests.value)
        phrase_add(&phrase, ROLE_MUTED, "%d in flight", (int)branch->net.requests.value);
    network_say_usage(branch, &phrase);
    draw_text(border, 0, 0, ROLE_MUTED, " ");
    draw_text(border, phrase_draw(&phrase, draw_part(border, 0, 0, border.cols - 1, 1), 1), 0,
              ROLE_MUTED, " ");
}

static void draw_titles(const struct dashboard *dashboard, struct canvas line)
{
    const struct row_options *options = &dashboard->options;
    for (enum column column = 0; column < COLUMNS; column++) {
        struct canvas canvas = cell(line, dashboard->widths, column);
        const char *title = text_or(column_kinds[column].title, "");
        bool sorts = options->order == (int)column;
        title = column == COLUMN_TOPIC && text_width(title) > canvas.cols ? "PROMPT" : title;
        int col = column == COLUMN_NAME            ? 2
                  : column_kinds[column].is_figure ? canvas.cols - text_width(title)
                                                   : 0;
        col = draw_text(canvas, MAX(col, 0), 0, sorts ? ROLE_HEADING : ROLE_MUTED, title);
        if (sorts && canvas.cols)
            draw_text(line, canvas.col - line.col + col, 0, ROLE_HEADING,
                      options->reversed ? "▲" : "▼");
    }
}

static void draw_frame(const struct dashboard *dashboard, struct canvas canvas, bool overflows)
{
    const struct branch_listing *branch = dashboard_branch(dashboard->view.app);
    int inside = canvas.cols - 2, place = 0;
    for (int i = 0; i <= dashboard->row && (size_t)i < dashboard->rows.count; i++) {
        const struct branch_row *row = &dashboard->rows.items[i];
        place += row->kind == LISTED_BRANCH ? 1 : row->is_folded ? row->count : 0;
    }
    AUTO_FREE char *position =
        overflows ? mem_printf(" %d of %zu ", place, dashboard->rows.names.count) : mem_strdup("");
    AUTO_FREE char *marks = dashboard->marked.count
                                ? mem_printf(" %zu marked ", dashboard->marked.count)
                                : mem_strdup("");
    draw_right(canvas, canvas.cols - 1, canvas.rows - 1, ROLE_MUTED, position);
    draw_right(canvas, canvas.cols - 1 - text_width(position), canvas.rows - 1, ROLE_TAB_ALERT,
               marks);
    if (branch->json)
        draw_summary(dashboard->view.app, branch,
                     draw_part(canvas, 1, canvas.rows - 1,
                               inside - text_width(position) - text_width(marks), 1));
    if (dashboard->filtering || dashboard->filter.text.length) {
        int col = draw_text(canvas, TITLE_END, 0, ROLE_KEY, "/");
        field_draw(&dashboard->filter,
                   draw_part(canvas, col, 0, MIN(FILTER_WIDTH, inside - col), 1),
                   dashboard->filtering);
    } else if (branch->json) {
        posture_draw_border(branch, draw_part(canvas, TITLE_END, 0, inside - TITLE_END + 1, 1));
    }
}

void branch_list_draw(struct dashboard *dashboard, struct canvas canvas)
{
    const struct branch_rows *rows = &dashboard->rows;
    bool focused = !dashboard->templates_focused && !dashboard->details.typing;
    struct canvas box = draw_box(canvas, "Branches", focused);
    struct canvas list = dashboard->branch_list =
        draw_part(box, 0, rows->names.count > 0, box.cols, box.rows);
    int count = (int)rows->count,
        top = draw_scroll_to(dashboard->row_top, dashboard->row, count, list.rows);
    if (top && top == dashboard->row && list.rows > 1 && !row_takes_cursor(&rows->items[top - 1]))
        top--; /* its heading comes into sight with it */
    dashboard->row_top = top;
    columns_fit(&rows->needs, box.cols, dashboard->widths);
    if (rows->names.count)
        draw_titles(dashboard, draw_line(box, 0));
    for (int i = top; i < MIN(count, top + list.rows); i++) {
        const struct branch_row *row = &rows->items[i];
        struct canvas line = draw_line(list, i - top);
        if (i == dashboard->row) {
            line = draw_backdrop(line, focused ? ROLE_CURRENT : ROLE_CURRENT_IDLE);
            draw_text(line, 0, 0, ROLE_ACCENT, "▸");
        }
        if (row->kind == LISTED_PROJECT)
            draw_project(dashboard->view.app, row, line, i == dashboard->row);
        else
            (row->kind == LISTED_TASK ? draw_folded_task : draw_branch)(dashboard, row, line);
    }
    if (!count)
        draw_text(box, 1, 0, ROLE_MUTED,
                  dashboard->filter.text.length ? "No branch matches." : "No branches yet.");
    draw_frame(dashboard, canvas, count > list.rows);
}

void branch_list_click(struct dashboard *dashboard, int col, int row)
{
    if (row < 0) {
        enum column column = 0;
        while (column < COLUMNS && (col -= dashboard->widths[column]) >= 0)
            column++;
        if (column < COLUMNS && dashboard->rows.names.count)
            selection_sort(dashboard, column_kinds[column].title ? column : COLUMN_CPU);
        return;
    }
    row += dashboard->row_top;
    if ((size_t)row >= dashboard->rows.count)
        return;
    const struct branch_row *clicked = &dashboard->rows.items[row];
    AUTO_FREE char *group =
        clicked->kind != LISTED_BRANCH && clicked->count ? mem_strdup(clicked->key) : NULL;
    dashboard->templates_focused = false;
    selection_set(dashboard, row, 1);
    if (group)
        selection_toggle(dashboard, group);
}
