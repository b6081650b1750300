#include "ui/mux/tabs.h"

#include "base/codec.h"
#include "base/record.h"
#include "base/text.h"

struct stored_tab {
    int id;
    const char *name;
    json_t *splits;
    int focus;
    bool zoomed;
    const char *project; /* the first release stored none */
};
CODEC(stored_tab, FIELD(id), FIELD(name), FIELD(splits), FIELD(focus), FIELD(zoomed),
      BYTES(project));

static void remove_tab(struct tabs *tabs, size_t index)
{
    free(tabs->items[index].name);
    free(tabs->items[index].project);
    layout_free(tabs->items[index].layout);
    ARRAY_REMOVE(tabs->items, tabs->count, index);
}

void tabs_free(struct tabs *tabs)
{
    while (tabs->count)
        remove_tab(tabs, tabs->count - 1);
    free(tabs->items);
    free(tabs->shown);
    *tabs = (struct tabs){0};
}

json_t *tabs_pack(const struct tabs *tabs)
{
    json_t *items = json_array(), *tiling = NULL;
    EACH (tab, tabs->items, tabs->count) {
        json_auto_t *splits = layout_to_json(tab->layout);
        json_t *item = stored_tab_write_all(&(struct stored_tab){
            tab->id, tab->name, splits, tab->focus, tab->zoomed, tab->project});
        if (tab->tiling)
            tiling = item;
        else
            json_array_append_new(items, item);
    }
    return json_pack("{so si so*}", "tabs", items, "current", tabs->current_id, "tiling", tiling);
}

static struct tab *find(const struct tabs *tabs, int id)
{
    EACH (tab, tabs->items, tabs->count)
        if (tab->id == id)
            return tab;
    return NULL;
}

static void unpack_tab(struct tabs *tabs, const json_t *item, bool tiling)
{
    PARSED(stored_tab, stored, item);
    int id = stored.id, focus = stored.focus;
    struct layout *layout = layout_from_json(stored.splits, NULL);
    if (!layout)
        return;
    for (size_t i = layout_count(layout); !tiling && i-- > 0;)
        if (tabs_holding(tabs, layout_pane(layout, i)))
            layout_remove(layout, layout_pane(layout, i));
    if (!layout_count(layout) || find(tabs, id)) {
        layout_free(layout);
        return;
    }
    ARRAY_PUSH(tabs->items, tabs->count) =
        (struct tab){id,
                     mem_strdup(stored.name),
                     layout,
                     layout_has(layout, focus) ? focus : layout_pane(layout, 0),
                     .zoomed = stored.zoomed,
                     .project = tiling ? NULL : mem_strdup(stored.project),
                     .tiling = tiling};
}

/* Once the current tab has gone, another of its project comes before any other. */
static void stay_in(struct tabs *tabs, const char *project)
{
    if (find(tabs, tabs->current_id))
        return;
    const struct tab *next = project ? tabs_latest(tabs, project) : NULL;
    next = next ? next : tabs_previous(tabs);
    if (next)
        tabs_select(tabs, next);
}

void tabs_unpack(struct tabs *tabs, const json_t *packed)
{
    const struct tab *current = tabs_current(tabs);
    AUTO_FREE char *project = current ? mem_strdup(current->project) : NULL;
    while (current && tabs->count)
        remove_tab(tabs, tabs->count - 1);
    const json_t *items = json_object_get(packed, "tabs");
    for (size_t i = 0; i < json_array_size(items); i++)
        unpack_tab(tabs, json_array_get(items, i), false);
    unpack_tab(tabs, json_object_get(packed, "tiling"), true);
    stay_in(tabs, project);
    if (!find(tabs, tabs->current_id))
        tabs->current_id = (int)record_int(packed, "current");
    if (tabs->count)
        tabs_select(tabs, tabs_current(tabs));
}

struct tab *tabs_current(const struct tabs *tabs)
{
    struct tab *tab = find(tabs, tabs->current_id);
    return tab || !tabs->count ? tab : &tabs->items[tabs->count - 1];
}

struct tab *tabs_previous(const struct tabs *tabs)
{
    for (size_t i = tabs->shown_count; i-- > 0;)
        if (tabs->shown[i] != tabs->current_id && find(tabs, tabs->shown[i]))
            return find(tabs, tabs->shown[i]);
    return NULL;
}

struct tab *tabs_holding(const struct tabs *tabs, int pane)
{
    EACH (tab, tabs->items, tabs->count)
        if (!tab->tiling && layout_has(tab->layout, pane))
            return tab;
    return NULL;
}

struct tab *tabs_tiling(const struct tabs *tabs)
{
    EACH (tab, tabs->items, tabs->count)
        if (tab->tiling)
            return tab;
    return NULL;
}

struct tab *tabs_at(const struct tabs *tabs, const char *project, size_t index)
{
    EACH (tab, tabs->items, tabs->count)
        if (!tab->tiling && text_equal(tab->project, project) && index-- == 0)
            return tab;
    return index ? NULL : tabs_tiling(tabs);
}

int tabs_index(const struct tabs *tabs, const char *project, const struct tab *tab)
{
    const struct tab *each;
    for (int i = 0; (each = tabs_at(tabs, project, i)); i++)
        if (each == tab)
            return i;
    return -1;
}

struct tab *tabs_latest(const struct tabs *tabs, const char *project)
{
    for (size_t i = tabs->shown_count; i-- > 0;) {
        struct tab *tab = find(tabs, tabs->shown[i]);
        if (tab && text_equal(tab->project, project))
            return tab;
    }
    struct tab *first = tabs_at(tabs, project, 0);
    return first && !first->tiling ? first : NULL;
}

void tabs_select(struct tabs *tabs, const struct tab *tab)
{
    ARRAY_REMOVE_VALUE(tabs->shown, tabs->shown_count, tab->id);
    ARRAY_PUSH(tabs->shown, tabs->shown_count) = tab->id;
    tabs->current_id = tab->id;
}

static int unused_id(const struct tabs *tabs)
{
    int id = 1;
    EACH (tab, tabs->items, tabs->count)
        id = MAX(id, tab->id + 1);
    return id;
}

static struct tab *push(struct tabs *tabs, int id, int pane, const char *project)
{
    struct tab *tab = &ARRAY_PUSH(tabs->items, tabs->count);
    *tab = (struct tab){id, .layout = layout_new(pane), .focus = pane,
                        .project = mem_strdup(project), .tiling = !project};
    tabs_select(tabs, tab);
    return tab;
}

struct tab *tabs_add(struct tabs *tabs, int pane, const char *project)
{
    AUTO_FREE char *kept = mem_strdup(project); /* it may be that of the tab which this empties */
    int id = unused_id(tabs);
    tabs_take_out(tabs, tabs_holding(tabs, pane), pane);
    return push(tabs, id, pane, kept);
}

struct tab *tabs_tile(struct tabs *tabs, int pane)
{
    const struct tab *old = tabs_tiling(tabs);
    int id = old ? old->id : unused_id(tabs);
    if (old)
        remove_tab(tabs, old - tabs->items);
    return push(tabs, id, pane, NULL);
}

void tabs_move(struct tabs *tabs, struct tab *tab, int step)
{
    int index = tabs_index(tabs, tab->project, tab) + step;
    struct tab *other = index >= 0 && !tab->tiling ? tabs_at(tabs, tab->project, index) : NULL;
    if (other && !other->tiling) {
        struct tab moved = *tab;
        *tab = *other;
        *other = moved;
    }
}

void tabs_close(struct tabs *tabs, struct tab *tab)
{
    AUTO_FREE char *project = mem_strdup(tab->project);
    remove_tab(tabs, tab - tabs->items);
    stay_in(tabs, project);
}

void tabs_take_out(struct tabs *tabs, struct tab *tab, int pane)
{
    if (!tab || !layout_has(tab->layout, pane))
        return;
    if (tab->focus == pane)
        tab_focus(tab, tab->last_focus != pane && layout_has(tab->layout, tab->last_focus)
                           ? tab->last_focus
                           : layout_next(tab->layout, pane, -1));
    layout_remove(tab->layout, pane);
    if (!layout_count(tab->layout))
        tabs_close(tabs, tab);
}

void tab_focus(struct tab *tab, int pane)
{
    if (pane != tab->focus && layout_has(tab->layout, pane)) {
        tab->last_focus = tab->focus;
        tab->focus = pane;
        tab->zoomed = false;
    }
}
