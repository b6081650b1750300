/* The projects and tabs in the top bar: what they are called, drawing them, and clicks on them. */
#include "ui/mux/internal.h"

#include "base/text.h"
#include "ui/mux/strip.h"
#include "ui/widgets/agent_marks.h"

#include <stdio.h>

#define BRAND " coppice  "

struct tab_bar {
    struct strv projects, labels;
    struct strip strip;
};

static void tab_bar_free(struct tab_bar *bar)
{
    strv_free(&bar->projects);
    strv_free(&bar->labels);
    free(bar->strip.items);
}

static void add_tabs(const struct mux *mux, struct strip *all, struct strv *labels)
{
    const struct tab *tab;
    int current = mux_current_tab(mux->view.app);
    for (int index = 0; (tab = tabs_at(&mux->tabs, mux_project_current(mux), index)); index++) {
        size_t count = layout_count(tab->layout);
        const struct window *first = window_find(mux, layout_pane(tab->layout, 0));
        const char *place = first ? window_place(first) : "";
        if (tab->name || tab->tiling || count == 1)
            strv_add(labels, text_or(tab->name, tab->tiling ? "tiled" : place));
        else
            strv_printf(labels, "%s+%zu", place, count - 1);
        struct strip_item item = {STRIP_TAB, index, labels->items[labels->count - 1],
                                  .current = index == current};
        snprintf(item.lead, sizeof item.lead, "%d", index + 2);
        for (size_t i = 0; !tab->tiling && i < count; i++) { /* its panes are marked elsewhere */
            const struct window *window = window_find(mux, layout_pane(tab->layout, i));
            enum agent_state state = window ? attention_state(window) : AGENT_NONE;
            item.state = MAX(item.state, state);
        }
        ARRAY_PUSH(all->items, all->count) = item;
    }
}

/* Its panes count whether or not a tab shows them. */
static enum agent_state state_of(const struct mux *mux, const char *project)
{
    enum agent_state most = AGENT_NONE;
    for (size_t i = 0; i < mux->window_count; i++) {
        const struct window *window = mux->windows[i];
        enum agent_state state = attention_state(window);
        if (state <= most)
            continue;
        const struct tab *tab = tabs_holding(&mux->tabs, window->id);
        if (text_equal(tab ? tab->project : mux_project_of_pane(mux, window->id), project))
            most = state;
    }
    return most;
}

static struct tab_bar arrange(const struct mux *mux, int cols)
{
    struct tab_bar bar = {mux_project_list(mux)};
    struct strip all = {.margin = text_width(BRAND)};
    ARRAY_PUSH(all.items, all.count) = (struct strip_item){
        STRIP_DASHBOARD, -1, "dashboard", .current = mux_current_tab(mux->view.app) < 0, "1"};
    bool has_tabs = false, has_projects = *text_or(strv_list(&bar.projects)[0], "");
    for (int i = 0; has_projects && i < (int)bar.projects.count; i++) {
        const char *project = bar.projects.items[i];
        bool current = text_equal(project, mux_project_current(mux));
        ARRAY_PUSH(all.items, all.count) = (struct strip_item){
            STRIP_PROJECT, i, mux_project_name(mux, project), state_of(mux, project), current};
        if (current)
            add_tabs(mux, &all, &bar.labels);
        has_tabs |= current;
    }
    if (!has_tabs)
        add_tabs(mux, &all, &bar.labels);
    bar.strip = strip_fit(&all, cols);
    free(all.items);
    return bar;
}

static void draw_item(struct canvas canvas, const struct strip_item *item)
{
    bool is_project = item->kind == STRIP_PROJECT || item->kind == STRIP_PROJECTS;
    bool lit = item->current && !is_project;
    enum role role = lit                              ? ROLE_TAB_CURRENT
                     : item->current                  ? ROLE_BAR_BRAND
                     : item->state == AGENT_NEEDS_YOU ? ROLE_TAB_ALERT
                     : is_project                     ? ROLE_BAR
                                                      : ROLE_TAB;
    draw_repeat(canvas, 0, 0, canvas.cols, role, " ");
    int col = 1 + (is_project ? draw_text(canvas, 0, 0, ROLE_TAB, "│") : 0);
    if (*item->lead)
        col = draw_text(canvas, col, 0, role, item->lead) + 1;
    if (item->name_cols)
        draw_name(draw_part(canvas, col, 0, item->name_cols, 1), 0, role, item->name);
    if (item->state > AGENT_IDLE)
        draw_text(canvas, item->cols - 2, 0, lit ? role : agent_role(item->state),
                  agent_mark(item->state));
}

int mux_draw_tabs(struct app *app, struct canvas canvas)
{
    struct tab_bar bar = arrange(mux_of(app), canvas.cols);
    int end = bar.strip.margin ? draw_text(canvas, 0, 0, ROLE_BAR_BRAND, BRAND) : 0;
    EACH (item, bar.strip.items, bar.strip.count) {
        draw_item(draw_part(canvas, item->col, 0, item->cols, 1), item);
        end = item->col + item->cols;
    }
    tab_bar_free(&bar);
    return MIN(end, canvas.cols);
}

void mux_click_tabs(struct app *app, int col, int cols)
{
    struct tab_bar bar = arrange(mux_of(app), cols);
    EACH (item, bar.strip.items, bar.strip.count) {
        if (col < item->col || col >= item->col + item->cols)
            continue;
        if (item->kind == STRIP_PROJECT || item->kind == STRIP_PROJECTS)
            mux_project_show(mux_of(app), bar.projects.items[item->index]);
        else
            mux_show_tab(app, item->index);
    }
    tab_bar_free(&bar);
}
