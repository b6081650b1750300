/* How the dashboard looks, from 40 columns up to a wall. */
#include "ui/dashboard/dashboard.h"

#include "base/text.h"
#include "ui/dashboard/hosts.h"
#include "ui/dashboard/posture.h"
#include "ui/review/standing.h"
#include "ui/widgets/agent_marks.h"
#include "ui/widgets/graph.h"

enum { LEAST_FOR_TEMPLATES = 72, LEAST_FOR_DETAILS = 16, LEAST_FOR_BOTH_STATES = 90 };

static const json_t *samples_of(const struct app *app, const struct branch_listing *branch)
{
    return json_object_get(app->usage, text_or(branch->info.id, ""));
}

static struct canvas list_row(struct canvas list, int row, bool current, bool focused)
{
    struct canvas line = draw_line(list, row);
    return current ? draw_backdrop(line, focused ? ROLE_CURRENT : ROLE_CURRENT_IDLE) : line;
}

static void draw_template(const struct app *app, const struct template_row *row, struct canvas line)
{
    const struct job_listing *job = app_job_for(app, row->template->name);
    bool built = row->template->built;
    int64_t size = row->template->size; /* which a host may not know */
    AUTO_FREE char *aside = job && job->percent >= 0 ? mem_printf("%d%%", job->percent)
                            : job                    ? mem_strdup(draw_spinner(uv_now(&app->loop)))
                            : built ? mem_printf("%s%s%s", row->template->outdated ? "△" : "",
                                                 row->depth && size ? "+" : "",
                                                 size ? text_format_size(size).text : "✓")
                                    : mem_strdup("");
    struct canvas name = draw_part(line, 0, 0, line.cols - text_width(aside) - (*aside != '\0'), 1);
    int col = row->depth ? draw_text(name, row->depth - 1, 0, ROLE_MUTED, "└ ") : 0;
    draw_text(name, col, 0, built || job ? ROLE_TEXT : ROLE_MUTED, row->template->name);
    draw_right(line, line.cols, 0,
               job                       ? ROLE_ACCENT
               : row->template->outdated ? ROLE_WARNING
                                         : ROLE_MUTED,
               aside);
}

static void draw_templates(struct dashboard *dashboard, struct canvas canvas)
{
    bool focused = dashboard->templates_focused;
    struct canvas list = dashboard->template_list = draw_box(canvas, "Templates", focused);
    int count = (int)dashboard->template_count;
    int top = dashboard->template_top =
        draw_scroll_to(dashboard->template_top, dashboard->template, count, list.rows);
    for (int i = top; i < MIN(count, top + list.rows); i++)
        draw_template(dashboard->view.app, &dashboard->templates[i],
                      list_row(list, i - top, focused && i == dashboard->template, true));
}

enum column {
    NAME,
    STATE,
    AGENT,
    HOST,
    SPARK,
    CPU,
    MEMORY,
    DISK,
    NETWORK,
    POSTURE,
    WORK,
    STANDING,
    TEMPLATE,
    COLUMNS
};

static int widest_posture(const struct dashboard *dashboard, enum posture_form form)
{
    int widest = 0;
    EACH (branch, dashboard->branches, dashboard->branch_count) {
        AUTO_FREE char *text = posture_text(*branch, form);
        widest = MAX(widest, text_width(text));
    }
    return widest;
}

/* Columns get room in this order, and then the name and the sparkline share what is left. */
static void fit_columns(const struct dashboard *dashboard, int cols, int widths[COLUMNS])
{
    int longest = 6, place = 0, standing = 0;
    bool agents = false;
    for (size_t i = 0; i < dashboard->branch_count; i++) {
        const struct branch_listing *branch = dashboard->branches[i];
        longest = MAX(longest, text_width(branch->info.name));
        place = MAX(place, hosts_place_width(dashboard->view.app, branch));
        standing =
            MAX(standing, standing_draw_short(dashboard->view.app, branch, (struct canvas){0}));
        agents |= branch->agent.state != AGENT_NONE;
    }
    bool shared = agents && cols < LEAST_FOR_BOTH_STATES; /* one column speaks for the two */
    /* The posture has a column once some branch is more than a plain container. */
    int marks = widest_posture(dashboard, POSTURE_MARKS);
    marks = marks ? MAX(marks, 3) + 1 : 0;
    int tags = marks ? MAX(dashboard->posture_tags + 1 - marks, 0) : 0;
    const int wanted[][2] = {{NAME, MIN(longest, 12) + 3},
                             {AGENT, agents ? 12 : 0},
                             {STATE, shared ? 0 : 10},
                             {HOST, place ? MIN(place, 8) + 1 : 0},
                             {STANDING, standing ? 10 : 0},
                             {CPU, 5},
                             {MEMORY, 5},
                             {NETWORK, 7},
                             {POSTURE, marks},
                             {WORK, agents || place || standing ? 9 : 0},
                             {DISK, 5},
                             {SPARK, marks ? 0 : 6},
                             {WORK, agents || place || standing ? 0 : 9},
                             {SPARK, marks ? 6 : 0},
                             {WORK, 4},
                             {NETWORK, 4},
                             {NAME, MAX(longest - 12, 0)},
                             {STANDING, MAX(standing - 9, 0)},
                             {HOST, MAX(place - 8, 0)},
                             {POSTURE, tags},
                             {TEMPLATE, 18},
                             {STATE, shared ? 0 : 3},
                             {AGENT, agents ? 8 : 0},
                             {MEMORY, 2},
                             {DISK, 2},
                             {WORK, 8}};
    memset(widths, 0, COLUMNS * sizeof *widths);
    bool left_out[COLUMNS] = {0}; /* a scrap of a column would show nothing */
    for (size_t i = 0; i < COUNT(wanted); i++) {
        left_out[wanted[i][0]] |= wanted[i][1] > cols && !widths[wanted[i][0]];
        if (wanted[i][1] <= cols && !left_out[wanted[i][0]]) {
            widths[wanted[i][0]] += wanted[i][1];
            cols -= wanted[i][1];
        }
    }
    int extra = CLAMP(cols, 0, widths[SPARK] ? 26 : 0);
    widths[SPARK] += extra;
    widths[NAME] += MIN(cols - extra, 12);
}

static struct canvas cell(struct canvas line, const int widths[COLUMNS], enum column column)
{
    int col = 0;
    for (enum column before = 0; before < column; before++)
        col += widths[before];
    int gap = column == NETWORK && widths[column] > 10; /* after figures that end at its left */
    return draw_part(line, col + gap, 0, widths[column] - 1 - gap, 1);
}

static void draw_state(const struct app *app, const struct branch_listing *branch,
                       struct canvas canvas, bool as_agent)
{
    enum branch_status status = branch->info.status;
    const char *word = branch_status_names[status];
    bool alert = false;
    EACH (pane, app->state.panes, app->state.pane_count)
        alert |= pane->info.unseen && text_equal(pane->info.branch, branch->info.name);
    if (status == STATUS_UNREACHABLE || status == STATUS_MISSING)
        draw_printf(canvas, 0, 0, ROLE_BAD, "✗ %s", status == STATUS_MISSING ? word : "no host");
    else if (status == STATUS_STOPPED && branch->info.stop_reason)
        draw_text(canvas, 0, 0, ROLE_BAD, "✗ stopped");
    else if (status == STATUS_RUNNING && as_agent && !alert)
        draw_text(canvas, 2, 0, ROLE_MUTED, "none");
    else if (status == STATUS_RUNNING)
        draw_text(canvas, 0, 0, alert ? ROLE_WARNING : ROLE_GOOD, alert ? "◆ alert" : "● running");
    else if (status == STATUS_PAUSED && branch->info.paused_because)
        draw_text(canvas, 0, 0, ROLE_BAD, "‖ no disk");
    else if (status == STATUS_STOPPED || status == STATUS_PAUSED)
        draw_printf(canvas, 0, 0, ROLE_MUTED, "%s %s", status == STATUS_PAUSED ? "‖" : "○", word);
    else if (canvas.cols < text_width(word) + 2)
        draw_text(canvas, 0, 0, ROLE_ACCENT, word);
    else
        draw_printf(canvas, 0, 0, ROLE_ACCENT, "%s %s", draw_spinner(uv_now(&app->loop)), word);
}

static void draw_agent(const struct app *app, const struct branch_listing *branch,
                       struct canvas canvas, bool for_both)
{
    enum agent_state state = branch->agent.state;
    if (!state && task_has_delegate_at_work(branch))
        state = AGENT_WORKING;
    if (for_both && (!state || branch->info.status != STATUS_RUNNING))
        draw_state(app, branch, canvas, true);
    else if (state)
        draw_text(canvas, MAX(agent_draw(canvas, 0, state), 11) + 1, 0, ROLE_MUTED,
                  branch->agent.name);
}

static int draw_work(const struct work_summary *work, struct canvas canvas, int col)
{
    if (work->files.value) {
        col = draw_printf(canvas, col, 0, ROLE_DIFF_ADDED, "+%d ", (int)work->added);
        col = draw_printf(canvas, col, 0, ROLE_DIFF_REMOVED, "-%d ", (int)work->removed);
    }
    if (work->unfetched)
        col = draw_printf(canvas, col, 0, ROLE_WARNING, "%d↑", (int)work->unfetched);
    return col;
}

static void draw_figure(const json_t *samples, enum figure figure, struct canvas canvas)
{
    AUTO_FREE char *text = graph_format(graph_latest(samples, figure), figure);
    draw_right(canvas, canvas.cols, 0, ROLE_TEXT, text);
}

static void draw_branch(const struct dashboard *dashboard, const struct branch_listing *branch,
                        bool current, struct canvas line, const int widths[COLUMNS])
{
    const struct app *app = dashboard->view.app;
    const char *name = branch->info.name, *network = network_mode_names[branch->info.network];
    const json_t *samples = samples_of(app, branch);
    bool marked = strv_contains(&dashboard->marked, name);
    draw_text(line, 0, 0, ROLE_ACCENT, current ? "▸" : " ");
    draw_text(line, 1, 0, ROLE_WARNING, marked ? "✓" : " ");
    draw_name(cell(line, widths, NAME), 2, marked ? ROLE_WARNING : ROLE_TEXT, name);
    draw_state(app, branch, cell(line, widths, STATE), false);
    draw_agent(app, branch, cell(line, widths, AGENT), !widths[STATE]);
    hosts_draw_place(app, branch, cell(line, widths, HOST));
    graph_sparkline(cell(line, widths, SPARK), samples, FIGURE_CPU);
    draw_figure(samples, FIGURE_CPU, cell(line, widths, CPU));
    draw_figure(samples, FIGURE_MEMORY, cell(line, widths, MEMORY));
    draw_figure(samples, FIGURE_DISK, cell(line, widths, DISK));
    struct canvas net = cell(line, widths, NETWORK);
    if (branch->net.held.value > 0)
        draw_printf(net, 0, 0, ROLE_WARNING, "%d held", (int)branch->net.held.value);
    else /* "allow" and "proxy" say enough where there is no room */
        draw_printf(net, 0, 0, branch->info.network == NETWORK_OPEN ? ROLE_WARNING : ROLE_TEXT,
                    "%.*s", text_width(network) > net.cols ? 5 : net.cols, network);
    posture_draw_cell(branch, cell(line, widths, POSTURE), dashboard->posture_tags);
    draw_work(&branch->work, cell(line, widths, WORK), 0);
    standing_draw_short(app, branch, cell(line, widths, STANDING));
    draw_text(cell(line, widths, TEMPLATE), 0, 0, ROLE_MUTED, branch->info.parent);
}

/* What the row has no room for goes in the frame below the list. */
static void draw_summary(const struct app *app, const struct branch_listing *branch,
                         struct canvas border)
{
    const char *path = branch->info.repo_count ? branch->info.repos[0].path : NULL;
    int col = draw_printf(border, 0, 0, ROLE_MUTED, " %s ", branch->info.parent);
    for (int kind = PORT_GRANT; kind >= PORT_FORWARD; kind--)
        EACH (port, branch->ports, branch->port_count)
            if ((int)port->kind == kind)
                col = draw_printf(border, col, 0,
                                  port->problem        ? ROLE_BAD
                                  : kind == PORT_GRANT ? ROLE_WARNING
                                                       : ROLE_GOOD,
                                  "· %s:%d ", kind == PORT_GRANT ? "reaches host" : "serves ",
                                  port->host_port);
    col = standing_draw_long(app, branch, border, col);
    AUTO_FREE char *purpose = task_summary(branch);
    if (purpose)
        col = draw_printf(border, col, 0, ROLE_ACCENT, "· %s ", purpose);
    if (path)
        col = draw_printf(border, col, 0, ROLE_MUTED, "· %s ", basename(path));
    if (branch->net.requests.value)
        col = draw_printf(border, col, 0, ROLE_MUTED, "· %d in flight ",
                          (int)branch->net.requests.value);
    if (branch->net.tokens.value)
        col = draw_printf(border, col, 0, ROLE_MUTED, "· %lld tokens ",
                          (long long)branch->net.tokens.value);
    draw_work(&branch->work, border, col);
}

static void draw_branches(struct dashboard *dashboard, struct canvas canvas)
{
    static const char *const titles[COLUMNS] = {"  NAME", "STATE",    "AGENT",   "HOST", "",
                                                "CPU",    "MEM",      "DISK",    "NET",  "BOX",
                                                "WORK",   "STANDING", "TEMPLATE"};
    struct canvas box = draw_box(canvas, "Branches", !dashboard->templates_focused);
    struct canvas list = dashboard->branch_list = draw_part(box, 0, 1, box.cols, box.rows);
    int widths[COLUMNS], count = (int)dashboard->branch_count;
    dashboard->posture_tags = widest_posture(dashboard, POSTURE_TAGS);
    fit_columns(dashboard, box.cols + 1, widths);
    for (enum column column = 0; count && column < COLUMNS; column++) {
        struct canvas title = cell(draw_line(box, 0), widths, column);
        bool numeric = column >= CPU && column <= DISK;
        draw_text(title, numeric ? title.cols - text_width(titles[column]) : 0, 0, ROLE_MUTED,
                  titles[column]);
    }
    int top = dashboard->branch_top =
        draw_scroll_to(dashboard->branch_top, dashboard->branch, count, list.rows);
    for (int i = top; i < MIN(count, top + list.rows); i++)
        draw_branch(dashboard, dashboard->branches[i], i == dashboard->branch,
                    list_row(list, i - top, i == dashboard->branch, !dashboard->templates_focused),
                    widths);
    AUTO_FREE char *position = mem_printf(" %d of %d ", dashboard->branch + 1, count);
    if (count)
        draw_summary(dashboard->view.app, dashboard->branches[dashboard->branch],
                     draw_part(canvas, 1, canvas.rows - 1, box.cols, 1));
    else
        draw_text(box, 1, 0, ROLE_MUTED,
                  dashboard->filter.text.length ? "No branch matches." : "No branches yet.");
    if (count && !dashboard->filtering && !dashboard->filter.text.length)
        posture_draw_border(dashboard->branches[dashboard->branch],
                            draw_part(canvas, 11, 0, box.cols - 10, 1));
    if (count > list.rows)
        draw_right(canvas, canvas.cols - 1, canvas.rows - 1, ROLE_MUTED, position);
    if (dashboard->filtering || dashboard->filter.text.length) {
        int col = draw_text(canvas, 11, 0, ROLE_KEY, "/");
        field_draw(&dashboard->filter, draw_part(canvas, col, 0, MIN(24, box.cols - col), 1),
                   dashboard->filtering);
    }
}

/* Returns the rows that it used. */
static int draw_job(const struct job_listing *job, struct canvas canvas)
{
    if (!job)
        return 0;
    int col = draw_printf(canvas, 0, 0, ROLE_ACCENT, "%s: ", job->title);
    col = draw_text(canvas, col, 0, ROLE_TEXT, text_or(job->step, "waiting"));
    if (job->percent >= 0) {
        draw_printf(canvas, col + 1, 0, ROLE_MUTED, "%d%%", job->percent);
        draw_progress(draw_part(canvas, 0, 1, MIN(canvas.cols, 60), 1), job->percent);
    }
    return 3;
}

static void draw_tip(const struct app *app, struct canvas canvas, int row, const char *context,
                     const char *action, const char *text)
{
    AUTO_FREE char *key = context_key_name(app, context, action);
    draw_right(canvas, 5, row, ROLE_KEY, key);
    draw_text(canvas, 7, row, ROLE_TEXT, text);
}

static void draw_welcome(const struct app *app, struct canvas canvas)
{
    struct canvas box = draw_box(canvas, "Getting started", false);
    box = draw_part(box, 2, box.rows > 12, MIN(box.cols - 4, 90), box.rows);
    int row =
        draw_paragraph(
            box, 0, ROLE_TEXT,
            "A branch is a disposable Linux workstation for one agent. It has root and a copy of "
            "your git checkout, but none of your credentials.") +
        1;
    row += draw_job(app_job_for(app, NULL), draw_part(box, 0, row, box.cols, box.rows));
    draw_tip(app, box, row, "welcome", "first-agent", "start an agent, in a branch of its own");
    draw_tip(app, box, row + 1, "work", "diff", "later: review what it changed, and accept it");
    draw_tip(app, box, row + 3, "dashboard", "new", "make a branch with only a shell");
    draw_tip(app, box, row + 4, "global", "help", "list all keys");
}

static void draw_next_step(const struct app *app, const struct branch_listing *branch,
                           struct canvas canvas, int row)
{
    if (branch->info.status == STATUS_PAUSED)
        draw_tip(app, canvas, row, "work", "pause", "let it go on");
    else
        draw_tip(app, canvas, row, "branches", "shell",
                 branch->info.status == STATUS_STOPPED ? "start it and open a shell"
                                                       : "open a shell");
}

static void draw_preview(struct dashboard *dashboard, const struct branch_listing *branch,
                         struct canvas canvas)
{
    const struct app *app = dashboard->view.app;
    const char *name = branch->info.name;
    const struct job_listing *job = app_job_for(app, name);
    struct picture *picture = job ? NULL : dashboard_preview(dashboard);
    const char *command =
        picture ? listing_pane(&app->state, dashboard->preview_id)->info.command : NULL;
    AUTO_FREE char *title = mem_printf("%s%s%s", name, command ? ": " : "", text_or(command, ""));
    struct canvas box = draw_box(canvas, title, false);
    int fault = job ? 0 : posture_draw_fault(branch, draw_part(box, 1, 0, box.cols - 2, box.rows));
    if (hosts_draw_obstacle(app, branch, draw_part(box, 1, 0, box.cols - 2, box.rows)))
        return;
    if (picture && !fault)
        screen_picture(box, picture, PICTURE_PREVIEW);
    else if (!draw_job(job, draw_part(box, 1, 0, box.cols - 2, box.rows)))
        draw_next_step(app, branch, draw_part(box, 1, 0, box.cols, box.rows), fault);
}

static void draw_details(struct dashboard *dashboard, const struct branch_listing *branch,
                         struct canvas canvas)
{
    int width = MIN(canvas.cols / 4, 60), half = canvas.rows / 2;
    bool column = canvas.rows >= 28; /* tall: one column of wide graphs */
    width = column ? MIN(canvas.cols / 3, 90) : width;
    app_recall_usage(dashboard->view.app, branch->info.id);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        int top = column ? canvas.rows * (int)figure / 4 : figure / 2 ? half : 0;
        int bottom = column ? canvas.rows * ((int)figure + 1) / 4 : figure / 2 ? canvas.rows : half;
        graph_box(draw_part(canvas, column ? 0 : (int)figure % 2 * width, top, width, bottom - top),
                  samples_of(dashboard->view.app, branch), figure);
    }
    draw_preview(dashboard, branch,
                 draw_part(canvas, column ? width : 2 * width, 0, canvas.cols, canvas.rows));
}

void dashboard_draw(struct view *view, struct canvas canvas)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    int hosts = hosts_count(view->app) ? (int)hosts_count(view->app) + 2 : 0;
    int wanted = (int)MAX(dashboard->branch_count + 3, dashboard->template_count + 2 + hosts);
    int top = canvas.rows < LEAST_FOR_DETAILS
                  ? canvas.rows
                  : CLAMP(wanted, MAX(7, canvas.rows / 5), canvas.rows * 11 / 20);
    int side = canvas.cols >= LEAST_FOR_TEMPLATES ? CLAMP(canvas.cols / 5, 20, 40)
               : dashboard->templates_focused     ? canvas.cols
                                                  : 0;
    hosts = MIN(hosts, top / 2);
    draw_templates(dashboard, draw_part(canvas, 0, 0, side, top - hosts));
    hosts_draw_box(view->app, draw_part(canvas, 0, top - hosts, side, hosts));
    draw_branches(dashboard, draw_part(canvas, side, 0, canvas.cols, top));
    struct canvas below = draw_part(canvas, 0, top, canvas.cols, canvas.rows);
    if (dashboard->branch_count)
        draw_details(dashboard, dashboard_branch(view->app), below);
    else if (!dashboard->filter.text.length)
        draw_welcome(view->app, below);
}
