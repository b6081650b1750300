/*
 * One tab's tree of splits, whose leaves are panes. It keeps proportions, not cells, so operations
 * on cells take the area. Each pane has a title row on top, which is also the border to the pane
 * above it. One column divides panes that are side by side, and there is no outer frame.
 *
 * Panes are numbers from 0 up. An operation that returns false has changed nothing.
 */
#pragma once

#include "base/error.h"

#include <jansson.h>

enum {
    LAYOUT_NO_PANE = -1,
    LAYOUT_MAX_PANES = 256,
    LAYOUT_MIN_COLS = 2,
    LAYOUT_MIN_ROWS = 2, /* with the title row */
};

enum layout_side { LAYOUT_LEFT, LAYOUT_RIGHT, LAYOUT_UP, LAYOUT_DOWN };

enum layout_preset {
    LAYOUT_EVEN_HORIZONTAL, /* all side by side */
    LAYOUT_EVEN_VERTICAL,
    LAYOUT_MAIN_HORIZONTAL, /* one pane on top, and the rest side by side below it */
    LAYOUT_MAIN_VERTICAL,
    LAYOUT_TILED,
    LAYOUT_PRESET_COUNT,
};

struct layout_rect {
    int col, row, cols, rows;
};

/* A border, as one side of a pane. It stays meaningful while the layout changes. */
struct layout_border {
    int pane;
    enum layout_side side;
};

struct layout;

struct layout *layout_new(int pane); /* LAYOUT_NO_PANE gives an empty one */
void layout_free(struct layout *layout);

/* Panes are in the tree's order: left before right, top before bottom. */
size_t layout_count(const struct layout *layout);
int layout_pane(const struct layout *layout, size_t index); /* LAYOUT_NO_PANE past the end */
bool layout_has(const struct layout *layout, int pane);
int layout_next(const struct layout *layout, int pane, int step); /* -1: previous; wraps around */

/*
 * The pane's rectangle, title row included. If it ends before the area's right edge, the next
 * column is a border. False, and all zero, for a pane that a small area leaves no room for.
 */
bool layout_place(const struct layout *layout, struct layout_rect area, int pane,
                  struct layout_rect *rect);
/* The pane whose rectangle holds the cell, or LAYOUT_NO_PANE. */
int layout_pane_at(const struct layout *layout, struct layout_rect area, int col, int row);
/* The pane that shares most of that side. At the edge it wraps, or gives LAYOUT_NO_PANE. */
int layout_neighbour(const struct layout *layout, struct layout_rect area, int pane,
                     enum layout_side side, bool wrap);

/* Whether layout_split() has room, so that the caller can ask before it starts a program. */
bool layout_can_split(const struct layout *layout, struct layout_rect area, int target,
                      enum layout_side side);
/* Gives the new `pane` half of `target`, on that side of it. */
bool layout_split(struct layout *layout, struct layout_rect area, int target, enum layout_side side,
                  int pane);
/* Puts a new pane at the right edge whatever the room, as when a preset is to follow. */
bool layout_add(struct layout *layout, int pane);
bool layout_remove(struct layout *layout, int pane); /* a neighbour gets its room */
/* Removes `pane` and splits `target` with it. */
bool layout_move(struct layout *layout, struct layout_rect area, int pane, int target,
                 enum layout_side side);
bool layout_swap(struct layout *layout, int pane, int other);
void layout_rotate(struct layout *layout, int step); /* 1: each pane takes the next one's place */
/* `main_pane` gets the large place of the two main presets; the first pane, if it is unknown. */
void layout_arrange(struct layout *layout, enum layout_preset preset, int main_pane);

/* As in tmux, moves the pane's right or bottom border that way, or else the opposite border. */
bool layout_resize(struct layout *layout, struct layout_rect area, int pane,
                   enum layout_side toward, int cells);
/* Finds a dividing column, or a title row that has a pane above it. */
bool layout_border_at(const struct layout *layout, struct layout_rect area, int col, int row,
                      struct layout_border *found);
/* Takes the border as near to the cell as the panes' least sizes allow. */
bool layout_drag(struct layout *layout, struct layout_rect area, struct layout_border held, int col,
                 int row);

/*
 * A node is {"pane": 3} or {"split": "beside" or "below", "children": [...]}, with its "share" of
 * its parent. An empty layout is null. The caller owns what these return.
 */
json_t *layout_to_json(const struct layout *layout);
struct layout *layout_from_json(const json_t *json, struct error *error);
