/* The actions that views share: closing, and moving a cursor. */
#include "ui/core/view.h"

static void close_view(struct view *view, int argument UNUSED)
{
    view_close(view);
}

const struct context close_context = {
    "view", "In a view",
    (const struct action[]){{"close", "go back", close_view, 0, ACTION_HINT, "back"}, {0}}};

int view_apply_motion(enum motion motion, int current, int count, int rows)
{
    int page = MAX(rows - 1, 1), half = MAX(rows / 2, 1);
    const int steps[] = {-1, 1, -page, page, -half, half, -count, count, 0, 0};
    return CLAMP(current + steps[motion], 0, count - 1);
}

static void move_in_view(struct view *view, int motion)
{
    view->ops->move(view, motion);
}

const struct context list_context = {
    "list", "Moving",
    (const struct action[]){{"up", "one line up", move_in_view, MOTION_UP},
                            {"down", "one line down", move_in_view, MOTION_DOWN},
                            {"page-up", "one page up", move_in_view, MOTION_PAGE_UP},
                            {"page-down", "one page down", move_in_view, MOTION_PAGE_DOWN},
                            {"half-up", "half a page up", move_in_view, MOTION_HALF_UP},
                            {"half-down", "half a page down", move_in_view, MOTION_HALF_DOWN},
                            {"top", "to the top", move_in_view, MOTION_TOP},
                            {"bottom", "to the bottom", move_in_view, MOTION_BOTTOM},
                            {"left", "to the left", move_in_view, MOTION_LEFT},
                            {"right", "to the right", move_in_view, MOTION_RIGHT},
                            {0}}};
