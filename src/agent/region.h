/* The part of a pane that is an agent's: all of it, or one pane of a tmux that runs there. */
#pragma once

#include "agent/roster.h"

/* For so long after tmux has drawn a new layout, a region may show what is not the agent's. */
enum { REGION_LAG_MS = 900 };

/* {0} is the whole pane. */
struct region {
    bool nested;
    int left, top, cols, rows;
    bool hidden;    /* nothing of its screen shows */
    bool unfocused; /* what is typed goes elsewhere */
    char *title;    /* in place of the pane's */
};

/* As roster_recognize(), on lines as guest/foreground.h has them. Replaces *region. */
const struct agent *region_recognize(const struct roster *roster, const char *programs,
                                     struct buf *line, struct region *region);
