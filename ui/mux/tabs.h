/*
 * Panes arranged in tabs, as plain data. A pane is in at most one tab, and no tab is empty.
 *
 * The tiling is the exception: one more tab, of no project, that shows panes whatever tabs they are
 * in. It comes last, and is stored apart from the others, so that older dashboards pass over it.
 */
#pragma once

#include "ui/mux/layout.h"

struct tab {
    int id;
    char *name; /* NULL unless the user gave one */
    struct layout *layout;
    int focus, last_focus;
    bool zoomed;
    int preset;    /* the next that cycling gives */
    char *project; /* a checkout, or "" for none. NULL until it is placed, and for the tiling */
    bool tiling;
};

struct tabs {
    struct tab *items;
    size_t count;
    int current_id;
    int *shown; /* the ids of those that this dashboard has shown, the latest last */
    size_t shown_count;
};

void tabs_free(struct tabs *tabs);
json_t *tabs_pack(const struct tabs *tabs);
/* Replaces the tabs, passing over any that make no sense. Keeps the current one if it can. */
void tabs_unpack(struct tabs *tabs, const json_t *packed);

/* Pointers to tabs last until the next call that adds or removes a pane. */
struct tab *tabs_current(const struct tabs *tabs);           /* NULL only if there is none */
struct tab *tabs_previous(const struct tabs *tabs);          /* shown before it; or NULL */
struct tab *tabs_holding(const struct tabs *tabs, int pane); /* never the tiling */
struct tab *tabs_tiling(const struct tabs *tabs);            /* or NULL */
/* The project's tabs in order, and then the tiling. NULL past the last. */
struct tab *tabs_at(const struct tabs *tabs, const char *project, size_t index);
int tabs_index(const struct tabs *tabs, const char *project, const struct tab *tab); /* or -1 */
/* The project's tab that was shown last, or else its first; or NULL. */
struct tab *tabs_latest(const struct tabs *tabs, const char *project);

void tabs_select(struct tabs *tabs, const struct tab *tab);
/* Takes the pane from where it was. Selects the tab. */
struct tab *tabs_add(struct tabs *tabs, int pane, const char *project);
struct tab *tabs_tile(struct tabs *tabs, int pane); /* starts the tiling anew, and selects it */
void tabs_move(struct tabs *tabs, struct tab *tab, int step); /* among those of its project */
void tabs_close(struct tabs *tabs, struct tab *tab);
void tabs_take_out(struct tabs *tabs, struct tab *tab, int pane); /* `tab` may be NULL */
void tab_focus(struct tab *tab, int pane);                        /* moving away ends a zoom */
