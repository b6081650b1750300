/*
 * Fitting projects and tabs into one row, as plain data. The current project is followed by its
 * tabs. As room runs out, names get shorter; then far projects, and tabs far from the current one,
 * fold into counts that carry their most urgent state. A tab that shows always has a name.
 */
#pragma once

#include "agent/state.h"
#include "base/mem.h"

enum strip_kind {
    STRIP_DASHBOARD,
    STRIP_PROJECT,
    STRIP_TAB,
    STRIP_EARLIER, /* these three stand for items that are left out */
    STRIP_LATER,
    STRIP_PROJECTS,
};

/* It is drawn as " LEAD NAME MARK ", less the parts that it lacks. A project starts with a rule. */
struct strip_item {
    enum strip_kind kind;
    int index; /* among the tabs or the projects; for a count, of the one to go to */
    const char *name;
    enum agent_state state;
    bool current;
    char lead[24];
    int col, cols, name_cols; /* set by strip_fit() */
};

struct strip {
    struct strip_item *items;
    size_t count;
    int margin; /* columns before the first item, which are given up before any item is */
};

/* `all` starts with the dashboard. The caller frees the result's items; the names stay borrowed. */
struct strip strip_fit(const struct strip *all, int cols);
