/* Panes arranged in tabs, as plain data. A pane is in at most one tab, and no tab is empty. */
#pragma once

#include "ui/mux/layout.h"

struct tab {
    int id;
    char *name; /* NULL unless the user gave one */
    struct layout *layout;
    int focus, last_focus;
    bool zoomed;
    int preset; /* the next that cycling gives */
};

struct tabs {
    struct tab *items;
    size_t count;
    int current_id, last_id;
};

void tabs_free(struct tabs *tabs);
json_t *tabs_pack(const struct tabs *tabs);
/* Replaces the tabs, passing over any that make no sense. Keeps the current one if it can. */
void tabs_unpack(struct tabs *tabs, const json_t *packed);

/* Pointers to tabs last until the next call that adds or removes a pane. */
struct tab *tabs_current(const struct tabs *tabs); /* NULL only if there is none */
struct tab *tabs_holding(const struct tabs *tabs, int pane);
void tabs_select(struct tabs *tabs, const struct tab *tab);
struct tab *tabs_add(struct tabs *tabs, int pane); /* takes it from where it was; selects the tab */
void tabs_remove_pane(struct tabs *tabs, int pane);
void tab_focus(struct tab *tab, int pane); /* moving away ends a zoom */
