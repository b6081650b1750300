#include "ui/mux/tabs.h"

#include "base/codec.h"
#include "base/record.h"

struct stored_tab {
    int id;
    const char *name;
    json_t *splits;
    int focus;
    bool zoomed;
};
CODEC(stored_tab, FIELD(id), FIELD(name), FIELD(splits), FIELD(focus), FIELD(zoomed));

static void remove_tab(struct tabs *tabs, size_t index)
{
    free(tabs->items[index].name);
    layout_free(tabs->items[index].layout);
    ARRAY_REMOVE(tabs->items, tabs->count, index);
}

void tabs_free(struct tabs *tabs)
{
    while (tabs->count)
        remove_tab(tabs, tabs->count - 1);
    free(tabs->items);
    tabs->items = NULL;
}

json_t *tabs_pack(const struct tabs *tabs)
{
    json_t *items = json_array();
    EACH (tab, tabs->items, tabs->count) {
        json_auto_t *splits = layout_to_json(tab->layout);
        json_array_append_new(items, stored_tab_write_all(&(struct stored_tab){
                                         tab->id, tab->name, splits, tab->focus, tab->zoomed}));
    }
    return json_pack("{so si}", "tabs", items, "current", tabs->current_id);
}

static struct tab *find(const struct tabs *tabs, int id)
{
    for (size_t i = 0; i < tabs->count; i++)
        if (tabs->items[i].id == id)
            return &tabs->items[i];
    return NULL;
}

static void unpack_tab(struct tabs *tabs, const json_t *item)
{
    PARSED(stored_tab, stored, item);
    int id = stored.id, focus = stored.focus;
    struct layout *layout = layout_from_json(stored.splits, NULL);
    if (!layout)
        return;
    for (size_t i = layout_count(layout); i-- > 0;)
        if (tabs_holding(tabs, layout_pane(layout, i)))
            layout_remove(layout, layout_pane(layout, i));
    if (!layout_count(layout) || find(tabs, id)) {
        layout_free(layout);
        return;
    }
    ARRAY_PUSH(tabs->items, tabs->count) = (struct tab){
        id, mem_strdup(stored.name), layout,
        layout_has(layout, focus) ? focus : layout_pane(layout, 0), .zoomed = stored.zoomed};
}

void tabs_unpack(struct tabs *tabs, const json_t *packed)
{
    tabs_free(tabs);
    const json_t *items = json_object_get(packed, "tabs");
    for (size_t i = 0; i < json_array_size(items); i++)
        unpack_tab(tabs, json_array_get(items, i));
    if (!find(tabs, tabs->current_id))
        tabs->current_id = (int)record_int(packed, "current");
}

struct tab *tabs_current(const struct tabs *tabs)
{
    struct tab *tab = find(tabs, tabs->current_id);
    tab = tab ? tab : find(tabs, tabs->last_id);
    return tab || !tabs->count ? tab : &tabs->items[tabs->count - 1];
}

struct tab *tabs_holding(const struct tabs *tabs, int pane)
{
    for (size_t i = 0; i < tabs->count; i++)
        if (layout_has(tabs->items[i].layout, pane))
            return &tabs->items[i];
    return NULL;
}

void tabs_select(struct tabs *tabs, const struct tab *tab)
{
    if (tab->id != tabs->current_id)
        tabs->last_id = tabs->current_id;
    tabs->current_id = tab->id;
}

struct tab *tabs_add(struct tabs *tabs, int pane)
{
    int id = 1;
    for (size_t i = 0; i < tabs->count; i++)
        id = MAX(id, tabs->items[i].id + 1);
    tabs_remove_pane(tabs, pane);
    struct tab *tab = &ARRAY_PUSH(tabs->items, tabs->count);
    *tab = (struct tab){id, .layout = layout_new(pane), .focus = pane};
    tabs_select(tabs, tab);
    return tab;
}

void tabs_remove_pane(struct tabs *tabs, int pane)
{
    struct tab *tab = tabs_holding(tabs, pane);
    if (!tab)
        return;
    if (tab->focus == pane)
        tab_focus(tab, tab->last_focus != pane && layout_has(tab->layout, tab->last_focus)
                           ? tab->last_focus
                           : layout_next(tab->layout, pane, -1));
    layout_remove(tab->layout, pane);
    if (!layout_count(tab->layout))
        remove_tab(tabs, tab - tabs->items);
}

void tab_focus(struct tab *tab, int pane)
{
    if (pane != tab->focus && layout_has(tab->layout, pane)) {
        tab->last_focus = tab->focus;
        tab->focus = pane;
        tab->zoomed = false;
    }
}
