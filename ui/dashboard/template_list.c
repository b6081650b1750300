/* The templates of the selected project, as a tree. */
#include "ui/dashboard/dashboard.h"

#include "base/text.h"

enum { DEEPEST = 32 };

const char *dashboard_template(const struct app *app)
{
    const struct dashboard *dashboard = dashboard_of(app);
    return dashboard->template_count > (size_t)dashboard->template
               ? dashboard->templates[dashboard->template].template->name
               : NULL;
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

void template_list_fill(struct dashboard *dashboard)
{
    dashboard->template_count = 0;
    add_children(dashboard, NULL, 0);
    dashboard->template = CLAMP(dashboard->template, 0, MAX((int)dashboard->template_count - 1, 0));
}

void template_list_select(struct dashboard *dashboard, int row)
{
    dashboard->templates_focused = true;
    dashboard->template = row;
    mem_replace(&dashboard->template_name, dashboard_template(dashboard->view.app));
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

void template_list_draw(struct dashboard *dashboard, struct canvas canvas)
{
    bool focused = dashboard->templates_focused;
    struct canvas list = dashboard->template_list = draw_box(canvas, "Templates", focused);
    int count = (int)dashboard->template_count;
    int top = dashboard->template_top =
        draw_scroll_to(dashboard->template_top, dashboard->template, count, list.rows);
    for (int i = top; i < MIN(count, top + list.rows); i++) {
        struct canvas line = draw_line(list, i - top);
        draw_template(dashboard->view.app, &dashboard->templates[i],
                      focused && i == dashboard->template ? draw_backdrop(line, ROLE_CURRENT)
                                                          : line);
    }
}
