#include "ui/mux/strip.h"

#include "base/text.h"

#include <stdio.h>

enum { LONG_NAME = 32, SHORT_NAME = 9, CURRENT_NAME = 16 };

/* The run of items of one kind that show. */
struct range {
    int first, last;
};

struct plan {
    int name_cols, current_cols;
    bool names_dashboard, has_margin;
    struct range tabs, projects;
};

static void add(struct strip *strip, struct strip_item item, const struct plan *plan)
{
    const struct strip_item *last = strip->count ? &strip->items[strip->count - 1] : NULL;
    bool named = item.name && (item.kind != STRIP_DASHBOARD || plan->names_dashboard);
    int width = named ? text_width(item.name) : 0;
    item.name_cols = MIN(width, item.current ? plan->current_cols : plan->name_cols);
    item.col = last ? last->col + last->cols : strip->margin;
    item.cols = 1 + (item.kind == STRIP_PROJECT || item.kind == STRIP_PROJECTS) +
                (*item.lead ? text_width(item.lead) + 1 : 0) +
                (item.name_cols ? item.name_cols + 1 : 0) + (item.state > AGENT_IDLE ? 2 : 0);
    ARRAY_PUSH(strip->items, strip->count) = item;
}

static enum strip_kind shown_as(const struct strip_item *item, const struct plan *plan)
{
    struct range range = item->kind == STRIP_TAB ? plan->tabs : plan->projects;
    if (item->kind == STRIP_DASHBOARD || (item->index >= range.first && item->index <= range.last))
        return item->kind;
    if (item->kind == STRIP_PROJECT)
        return STRIP_PROJECTS;
    return item->index < range.first ? STRIP_EARLIER : STRIP_LATER;
}

/* It leads to the most urgent of those that it stands for, or else to the nearest. */
static void add_count(struct strip *strip, const struct strip *all, enum strip_kind kind,
                      const struct plan *plan)
{
    struct strip_item count = {kind};
    int hidden = 0;
    EACH (item, all->items, all->count) {
        if (shown_as(item, plan) != kind)
            continue;
        bool is_nearer = kind == STRIP_EARLIER && item->state == count.state;
        if (!hidden++ || item->state > count.state || is_nearer) {
            count.index = item->index;
            count.state = item->state;
        }
    }
    snprintf(count.lead, sizeof count.lead, "%s+%d%s", kind == STRIP_EARLIER ? "‹" : "", hidden,
             kind == STRIP_LATER ? "›" : "");
    if (hidden)
        add(strip, count, plan);
}

static struct strip lay_out(const struct strip *all, const struct plan *plan)
{
    struct strip strip = {.margin = plan->has_margin ? all->margin : 0};
    EACH (item, all->items, all->count) {
        if (shown_as(item, plan) != item->kind)
            continue;
        if (item->kind == STRIP_TAB && item->index == plan->tabs.first)
            add_count(&strip, all, STRIP_EARLIER, plan);
        add(&strip, *item, plan);
        if (item->kind == STRIP_TAB && item->index == plan->tabs.last)
            add_count(&strip, all, STRIP_LATER, plan);
    }
    add_count(&strip, all, STRIP_PROJECTS, plan);
    return strip;
}

static bool fits(const struct strip *all, const struct plan *plan, int cols)
{
    struct strip strip = lay_out(all, plan);
    int end = 0;
    EACH (item, strip.items, strip.count)
        end = item->col + item->cols;
    free(strip.items);
    return end <= cols;
}

/* Leaves out the item that is furthest from the current one, if more than `least` show. */
static bool narrow(struct range *range, int current, int least)
{
    if (range->last - range->first < least)
        return false;
    if (current - range->first > range->last - current)
        range->first++;
    else
        range->last--;
    return true;
}

static bool shorten(int *cols, int least)
{
    if (*cols <= least)
        return false;
    --*cols;
    return true;
}

static bool switch_off(bool *option)
{
    bool was_on = *option;
    *option = false;
    return was_on;
}

struct strip strip_fit(const struct strip *all, int cols)
{
    struct plan plan = {LONG_NAME, LONG_NAME, true, true, {0, -1}, {0, -1}};
    int tab = 0, project = 0;
    EACH (item, all->items + 1, all->count - 1) {
        (item->kind == STRIP_TAB ? &plan.tabs : &plan.projects)->last = item->index;
        if (item->current)
            *(item->kind == STRIP_TAB ? &tab : &project) = item->index;
    }
    /* What gives way, from first to last. */
    while (!fits(all, &plan, cols) &&
           (shorten(&plan.name_cols, CURRENT_NAME) || shorten(&plan.current_cols, CURRENT_NAME) ||
            (!all->items[0].current && switch_off(&plan.names_dashboard)) ||
            shorten(&plan.name_cols, SHORT_NAME) || switch_off(&plan.has_margin) ||
            narrow(&plan.tabs, tab, 5) || narrow(&plan.projects, project, 4) ||
            narrow(&plan.tabs, tab, 3) || narrow(&plan.projects, project, 2) ||
            narrow(&plan.tabs, tab, 2) || switch_off(&plan.names_dashboard) ||
            narrow(&plan.projects, project, 1) || narrow(&plan.tabs, tab, 1) ||
            shorten(&plan.current_cols, 4)))
        continue;
    return lay_out(all, &plan);
}
