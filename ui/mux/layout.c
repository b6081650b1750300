/*
 * The tree of splits. A split has two or more children, whose shares add up to 1, and none of which
 * is a split on the same axis; tidy() restores that after each change.
 *
 * Along a split, each child has a span: its size plus the gap after it. The last child's gap lies
 * outside the split, so that nested splits with equal proportions line up.
 */
#include "ui/mux/layout.h"

#include "base/text.h"

#include <limits.h>
#include <math.h>

enum axis { BESIDE, BELOW };

struct layout_node {
    int pane; /* LAYOUT_NO_PANE for a split */
    enum axis axis;
    double share;
    struct layout_node *parent;
    struct layout_node **children;
    size_t count;
};

struct layout {
    struct layout_node *root; /* NULL if it is empty */
};

struct leaves {
    struct layout_node *at[LAYOUT_MAX_PANES];
    size_t count;
};

static const char *const axis_names[] = {"beside", "below"};

static enum axis axis_of(enum layout_side side)
{
    return side == LAYOUT_LEFT || side == LAYOUT_RIGHT ? BESIDE : BELOW;
}

static enum axis across(enum axis axis)
{
    return axis == BESIDE ? BELOW : BESIDE;
}

static bool is_after(enum layout_side side)
{
    return side == LAYOUT_RIGHT || side == LAYOUT_DOWN;
}

static int gap(enum axis axis)
{
    return axis == BESIDE;
}

static int least_pane_span(enum axis axis)
{
    return gap(axis) + (axis == BESIDE ? LAYOUT_MIN_COLS : LAYOUT_MIN_ROWS);
}

static int start_of(struct layout_rect rect, enum axis axis)
{
    return axis == BESIDE ? rect.col : rect.row;
}

static int span_of(struct layout_rect rect, enum axis axis)
{
    return gap(axis) + (axis == BESIDE ? rect.cols : rect.rows);
}

static int end_of(struct layout_rect rect, enum axis axis)
{
    return start_of(rect, axis) + span_of(rect, axis);
}

static struct layout_node *node_new(int pane, enum axis axis)
{
    struct layout_node *node = mem_alloc(sizeof *node);
    *node = (struct layout_node){.pane = pane, .axis = axis, .share = 1};
    return node;
}

static void node_free(struct layout_node *node)
{
    if (!node)
        return;
    for (size_t i = 0; i < node->count; i++)
        node_free(node->children[i]);
    free(node->children);
    free(node);
}

static struct layout_node *adopt(struct layout_node *parent, struct layout_node *child)
{
    child->parent = parent;
    ARRAY_PUSH(parent->children, parent->count) = child;
    return child;
}

static struct layout_node *node_copy(const struct layout_node *node)
{
    struct layout_node *copy = node_new(node->pane, node->axis);
    copy->share = node->share;
    for (size_t i = 0; i < node->count; i++)
        adopt(copy, node_copy(node->children[i]));
    return copy;
}

static size_t index_of(const struct layout_node *node)
{
    size_t index = 0;
    while (node->parent->children[index] != node)
        index++;
    return index;
}

/* Returns what replaces the node, with the same share: NULL for a split without panes. */
static struct layout_node *tidy(struct layout_node *node)
{
    if (node->pane != LAYOUT_NO_PANE)
        return node;
    struct layout_node *split = node_new(LAYOUT_NO_PANE, node->axis);
    split->share = node->share;
    double total = 0;
    for (size_t i = 0; i < node->count; i++) {
        struct layout_node *child = tidy(node->children[i]);
        if (!child)
            continue;
        total += child->share;
        if (!child->count || child->axis != split->axis) {
            adopt(split, child);
            continue;
        }
        for (size_t j = 0; j < child->count; j++)
            adopt(split, child->children[j])->share *= child->share;
        child->count = 0;
        node_free(child);
    }
    node->count = 0;
    node_free(node);
    for (size_t i = 0; i < split->count; i++) {
        double share = split->children[i]->share / total;
        split->children[i]->share = MAX(share, 1e-9);
    }
    if (split->count > 1)
        return split;
    struct layout_node *only = split->count ? split->children[--split->count] : NULL;
    if (only) {
        only->share = split->share;
        only->parent = NULL;
    }
    node_free(split);
    return only;
}

static void add_leaves(struct layout_node *node, struct leaves *leaves)
{
    if (node->pane != LAYOUT_NO_PANE)
        leaves->at[leaves->count++] = node;
    for (size_t i = 0; i < node->count; i++)
        add_leaves(node->children[i], leaves);
}

static struct leaves leaves_of(const struct layout *layout)
{
    struct leaves leaves = {0};
    if (layout->root)
        add_leaves(layout->root, &leaves);
    return leaves;
}

static struct layout_node *find(struct layout_node *node, int pane)
{
    if (!node || pane < 0)
        return NULL;
    struct layout_node *found = node->pane == pane ? node : NULL;
    for (size_t i = 0; !found && i < node->count; i++)
        found = find(node->children[i], pane);
    return found;
}

static int least_span(const struct layout_node *node, enum axis axis)
{
    int least = node->count ? 0 : least_pane_span(axis);
    for (size_t i = 0; i < node->count; i++) {
        int child = least_span(node->children[i], axis);
        least = node->axis == axis ? least + child : MAX(least, child);
    }
    return least;
}

/* Divides `total` among the children. When it is too small, the last ones get nothing. */
static void divide(const struct layout_node *split, int total, int *spans)
{
    int needed = least_span(split, split->axis), used = 0;
    bool cramped = needed > total;
    double share = 0;
    for (size_t i = 0; i < split->count; i++) {
        int least = least_span(split->children[i], split->axis), end = used + least;
        needed -= least;
        share += split->children[i]->share;
        if (!cramped)
            end = CLAMP((int)(share * total + 0.5001), end, total - needed);
        if (total - end < least_pane_span(split->axis))
            end = total;
        spans[i] = end - used;
        used = end;
    }
}

/* All zero if the node has no room. */
static struct layout_rect place(const struct layout_node *node, struct layout_rect area)
{
    const struct layout_node *parent = node->parent;
    struct layout_rect rect = parent ? place(parent, area) : area;
    if (parent && rect.cols) {
        int spans[LAYOUT_MAX_PANES] = {0}, offset = 0;
        size_t index = index_of(node);
        divide(parent, span_of(rect, parent->axis), spans);
        for (size_t i = 0; i < index; i++)
            offset += spans[i];
        *(parent->axis == BESIDE ? &rect.col : &rect.row) += offset;
        *(parent->axis == BESIDE ? &rect.cols : &rect.rows) = spans[index] - gap(parent->axis);
    }
    return rect.cols > 0 && rect.rows > 0 ? rect : (struct layout_rect){0};
}

struct layout *layout_new(int pane)
{
    struct layout *layout = mem_alloc(sizeof *layout);
    layout_add(layout, pane);
    return layout;
}

void layout_free(struct layout *layout)
{
    if (layout)
        node_free(layout->root);
    free(layout);
}

size_t layout_count(const struct layout *layout)
{
    return leaves_of(layout).count;
}

int layout_pane(const struct layout *layout, size_t index)
{
    struct leaves leaves = leaves_of(layout);
    return index < leaves.count ? leaves.at[index]->pane : LAYOUT_NO_PANE;
}

bool layout_has(const struct layout *layout, int pane)
{
    return find(layout->root, pane) != NULL;
}

static size_t step_around(size_t index, int step, size_t count)
{
    return (index + count + step % (int)count) % count;
}

int layout_next(const struct layout *layout, int pane, int step)
{
    struct leaves leaves = leaves_of(layout);
    for (size_t i = 0; i < leaves.count; i++)
        if (leaves.at[i]->pane == pane)
            return leaves.at[step_around(i, step, leaves.count)]->pane;
    return LAYOUT_NO_PANE;
}

bool layout_place(const struct layout *layout, struct layout_rect area, int pane,
                  struct layout_rect *rect)
{
    const struct layout_node *node = find(layout->root, pane);
    *rect = node ? place(node, area) : (struct layout_rect){0};
    return rect->cols > 0;
}

static bool holds(struct layout_rect rect, int col, int row)
{
    return col >= rect.col && col < rect.col + rect.cols && row >= rect.row &&
           row < rect.row + rect.rows;
}

int layout_pane_at(const struct layout *layout, struct layout_rect area, int col, int row)
{
    struct leaves leaves = leaves_of(layout);
    for (size_t i = 0; i < leaves.count; i++)
        if (holds(place(leaves.at[i], area), col, row))
            return leaves.at[i]->pane;
    return LAYOUT_NO_PANE;
}

int layout_neighbour(const struct layout *layout, struct layout_rect area, int pane,
                     enum layout_side side, bool wrap)
{
    struct layout_rect own;
    if (!layout_place(layout, area, pane, &own))
        return LAYOUT_NO_PANE;
    enum axis axis = axis_of(side), other = across(axis);
    int (*leading)(struct layout_rect, enum axis) = is_after(side) ? end_of : start_of;
    int (*trailing)(struct layout_rect, enum axis) = is_after(side) ? start_of : end_of;
    int edge = leading(own, axis), best = LAYOUT_NO_PANE, most = 0;
    if (wrap && edge == leading(area, axis))
        edge = trailing(area, axis);
    struct leaves leaves = leaves_of(layout);
    for (size_t i = 0; i < leaves.count; i++) {
        struct layout_rect rect = place(leaves.at[i], area);
        int shared = MIN(end_of(rect, other), end_of(own, other)) -
                     MAX(start_of(rect, other), start_of(own, other));
        if (rect.cols && leaves.at[i]->pane != pane && trailing(rect, axis) == edge &&
            shared > most) {
            best = leaves.at[i]->pane;
            most = shared;
        }
    }
    return best;
}

static bool is_new(const struct layout *layout, int pane)
{
    return pane >= 0 && !layout_has(layout, pane) && layout_count(layout) < LAYOUT_MAX_PANES;
}

bool layout_can_split(const struct layout *layout, struct layout_rect area, int target,
                      enum layout_side side)
{
    struct layout_rect rect;
    return layout_count(layout) < LAYOUT_MAX_PANES && layout_place(layout, area, target, &rect) &&
           span_of(rect, axis_of(side)) >= 2 * least_pane_span(axis_of(side));
}

bool layout_split(struct layout *layout, struct layout_rect area, int target, enum layout_side side,
                  int pane)
{
    if (!is_new(layout, pane) || !layout_can_split(layout, area, target, side))
        return false;
    struct layout_node *node = find(layout->root, target);
    node->pane = LAYOUT_NO_PANE;
    node->axis = axis_of(side);
    adopt(node, node_new(is_after(side) ? target : pane, BESIDE));
    adopt(node, node_new(is_after(side) ? pane : target, BESIDE));
    layout->root = tidy(layout->root);
    return true;
}

bool layout_add(struct layout *layout, int pane)
{
    if (!is_new(layout, pane))
        return false;
    struct layout_node *split = node_new(LAYOUT_NO_PANE, BESIDE);
    if (layout->root)
        adopt(split, layout->root)->share = (double)layout_count(layout);
    adopt(split, node_new(pane, BESIDE));
    layout->root = tidy(split);
    return true;
}

bool layout_remove(struct layout *layout, int pane)
{
    struct layout_node *node = find(layout->root, pane);
    if (!node)
        return false;
    if (node->parent) {
        size_t index = index_of(node);
        node->parent->children[index ? index - 1 : 1]->share += node->share;
    }
    node->pane = LAYOUT_NO_PANE;
    layout->root = tidy(layout->root);
    return true;
}

bool layout_move(struct layout *layout, struct layout_rect area, int pane, int target,
                 enum layout_side side)
{
    if (!layout_has(layout, pane))
        return false;
    struct layout trial = {node_copy(layout->root)};
    bool moved = layout_remove(&trial, pane) && layout_split(&trial, area, target, side, pane);
    node_free(moved ? layout->root : trial.root);
    if (moved)
        *layout = trial;
    return moved;
}

bool layout_swap(struct layout *layout, int pane, int other)
{
    struct layout_node *first = find(layout->root, pane), *second = find(layout->root, other);
    if (!first || !second)
        return false;
    first->pane = other;
    second->pane = pane;
    return true;
}

void layout_rotate(struct layout *layout, int step)
{
    struct leaves leaves = leaves_of(layout);
    int panes[LAYOUT_MAX_PANES] = {0};
    for (size_t i = 0; i < leaves.count; i++)
        panes[step_around(i, step, leaves.count)] = leaves.at[i]->pane;
    for (size_t i = 0; i < leaves.count; i++)
        leaves.at[i]->pane = panes[i];
}

/* Lines up all panes but one along the axis, `per_line` to a line, and stacks the lines. */
static struct layout_node *grid(const struct leaves *leaves, int except, enum axis axis,
                                size_t per_line)
{
    struct layout_node *stack = node_new(LAYOUT_NO_PANE, across(axis)), *line = NULL;
    for (size_t i = 0; i < leaves->count; i++) {
        if (leaves->at[i]->pane == except)
            continue;
        if (!line || line->count == per_line)
            line = adopt(stack, node_new(LAYOUT_NO_PANE, axis));
        adopt(line, node_new(leaves->at[i]->pane, BESIDE));
    }
    return stack;
}

void layout_arrange(struct layout *layout, enum layout_preset preset, int main_pane)
{
    struct leaves leaves = leaves_of(layout);
    if (!leaves.count)
        return;
    enum axis axis =
        preset == LAYOUT_EVEN_VERTICAL || preset == LAYOUT_MAIN_VERTICAL ? BELOW : BESIDE;
    struct layout_node *root;
    if (preset == LAYOUT_MAIN_HORIZONTAL || preset == LAYOUT_MAIN_VERTICAL) {
        if (!layout_has(layout, main_pane))
            main_pane = leaves.at[0]->pane;
        root = node_new(LAYOUT_NO_PANE, across(axis));
        adopt(root, node_new(main_pane, BESIDE))->share = 0.6;
        adopt(root, grid(&leaves, main_pane, axis, leaves.count))->share = 0.4;
    } else {
        size_t side = (size_t)ceil(sqrt((double)leaves.count));
        root = grid(&leaves, LAYOUT_NO_PANE, axis, preset == LAYOUT_TILED ? side : leaves.count);
    }
    node_free(layout->root);
    layout->root = tidy(root);
}

/* The node that follows the border in its split, or NULL at the edge of the area. */
static struct layout_node *after_border(const struct layout *layout, struct layout_border held)
{
    for (struct layout_node *node = find(layout->root, held.pane); node && node->parent;
         node = node->parent) {
        size_t index = index_of(node) + is_after(held.side);
        if (node->parent->axis == axis_of(held.side) && index > 0 && index < node->parent->count)
            return node->parent->children[index];
    }
    return NULL;
}

/* Moves the border before the node. Those in its way shrink, the nearest first. */
static bool shift_border(struct layout_node *node, struct layout_rect area, long cells)
{
    struct layout_node *split = node->parent;
    int total = span_of(place(split, area), split->axis), spans[LAYOUT_MAX_PANES] = {0};
    if (total < least_span(split, split->axis))
        return false;
    divide(split, total, spans);
    int after = index_of(node), step = cells > 0 ? 1 : -1, moved = 0;
    int nearest = cells > 0 ? after : after - 1;
    for (int i = nearest; i >= 0 && i < (int)split->count; i += step) {
        int spare = spans[i] - least_span(split->children[i], split->axis);
        int taken = MIN(spare, labs(cells) - moved);
        spans[i] -= taken;
        moved += taken;
    }
    spans[nearest - step] += moved;
    for (size_t i = 0; moved && i < split->count; i++)
        split->children[i]->share = (double)spans[i] / total;
    return moved > 0;
}

bool layout_resize(struct layout *layout, struct layout_rect area, int pane,
                   enum layout_side toward, int cells)
{
    struct layout_node *node = find(layout->root, pane);
    while (node && node->parent && node->parent->axis != axis_of(toward))
        node = node->parent;
    if (!node || !node->parent)
        return false;
    size_t after = MIN(index_of(node) + 1, node->parent->count - 1);
    return shift_border(node->parent->children[after], area,
                        is_after(toward) ? cells : -(long)cells);
}

bool layout_border_at(const struct layout *layout, struct layout_rect area, int col, int row,
                      struct layout_border *found)
{
    if (!holds(area, col, row))
        return false;
    struct layout_border held = {layout_pane_at(layout, area, col, row), LAYOUT_UP};
    struct layout_rect rect;
    if (!layout_place(layout, area, held.pane, &rect))
        held = (struct layout_border){layout_pane_at(layout, area, col - 1, row), LAYOUT_RIGHT};
    else if (row != rect.row)
        return false;
    if (!after_border(layout, held))
        return false;
    *found = held;
    return true;
}

bool layout_drag(struct layout *layout, struct layout_rect area, struct layout_border held, int col,
                 int row)
{
    struct layout_node *node = after_border(layout, held);
    if (!node)
        return false;
    enum axis axis = axis_of(held.side);
    long now = start_of(place(node, area), axis) - gap(axis);
    return shift_border(node, area, (axis == BESIDE ? col : row) - now);
}

static json_t *node_to_json(const struct layout_node *node)
{
    if (!node->count)
        return json_pack("{si sf}", "pane", node->pane, "share", node->share);
    json_t *children = json_array();
    for (size_t i = 0; i < node->count; i++)
        json_array_append_new(children, node_to_json(node->children[i]));
    return json_pack("{ss sf so}", "split", axis_names[node->axis], "share", node->share,
                     "children", children);
}

json_t *layout_to_json(const struct layout *layout)
{
    return layout->root ? node_to_json(layout->root) : json_null();
}

/* Fills in a node that is already in the tree. Returns what is wrong, or NULL. */
static const char *node_from_json(struct layout *layout, struct layout_node *node,
                                  const json_t *json, int depth)
{
    const json_t *share = json_object_get(json, "share"), *pane = json_object_get(json, "pane");
    node->share = share ? json_number_value(share) : 1;
    if (node->share <= 0 || node->share > 1e9)
        return "a share is not a positive number";
    node->share = MAX(node->share, 1e-9);
    if (pane) {
        json_int_t number = json_integer_value(pane);
        if (!json_is_integer(pane) || number < 0 || number > INT_MAX)
            return "a pane's number is out of range";
        if (!is_new(layout, (int)number))
            return "a pane is there twice, or there are too many";
        node->pane = (int)number;
        return NULL;
    }
    const char *axis = json_string_value(json_object_get(json, "split"));
    const json_t *children = json_object_get(json, "children");
    node->axis = text_equal(axis, axis_names[BELOW]) ? BELOW : BESIDE;
    if (!text_equal(axis, axis_names[node->axis]) || json_array_size(children) < 2)
        return "a part is neither a pane nor a split";
    if (depth >= LAYOUT_MAX_PANES)
        return "its splits nest too deeply";
    const char *fault = NULL;
    for (size_t i = 0; !fault && i < json_array_size(children); i++)
        fault = node_from_json(layout, adopt(node, node_new(LAYOUT_NO_PANE, BESIDE)),
                               json_array_get(children, i), depth + 1);
    return fault;
}

struct layout *layout_from_json(const json_t *json, struct error *error)
{
    struct layout *layout = layout_new(LAYOUT_NO_PANE);
    if (json_is_null(json))
        return layout;
    layout->root = node_new(LAYOUT_NO_PANE, BESIDE);
    const char *fault = node_from_json(layout, layout->root, json, 0);
    if (fault) {
        error_set(error, "Arrange the panes again.", "the saved layout is damaged: %s", fault);
        layout_free(layout);
        return NULL;
    }
    layout->root = tidy(layout->root);
    return layout;
}
