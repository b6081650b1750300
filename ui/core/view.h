/*
 * What every screen and dialog fills in. The dashboard or the panes lie at the bottom; other views
 * are pushed over them, and the top one gets the input.
 *
 * A key means nothing by itself: the keymap binds it, in a context, to a named action. The hint
 * bar, the help and the command palette read the same tables.
 */
#pragma once

#include "term/input.h"
#include "ui/core/draw.h"

struct app;
struct pager;
struct view;

enum {
    ACTION_HINT = 1,    /* worth a place in the hint bar */
    ACTION_REPEATS = 2, /* after the prefix, its key can be pressed again without one */
    ACTION_SIBLING = 4, /* after the prefix, the hint of the action before it speaks for it too */
};

struct action {
    const char *name;                             /* in keymaps */
    const char *label;                            /* for people */
    void (*run)(struct view *view, int argument); /* on the view that has the input */
    int argument;
    unsigned flags;
    const char *hint; /* a shorter label for the hint bar; by default the name */
};

struct context {
    const char *name;
    const char *title;
    const struct action *actions; /* ends with {0} */
};

enum { VIEW_MAX_CONTEXTS = 12 };

enum motion {
    MOTION_UP,
    MOTION_DOWN,
    MOTION_PAGE_UP,
    MOTION_PAGE_DOWN,
    MOTION_HALF_UP,
    MOTION_HALF_DOWN,
    MOTION_TOP,
    MOTION_BOTTOM,
    MOTION_LEFT,
    MOTION_RIGHT
};

/* All but `draw` are optional. */
struct view_ops {
    void (*draw)(struct view *view, struct canvas canvas);
    /* The view's own keys, to which those for closing, moving and help are added. */
    const struct context *keys;
    bool back_first; /* closing comes before them */
    /* Or else, this fills in the contexts that apply now; the first that binds a key wins. */
    void (*contexts)(struct view *view, const struct context **contexts);
    /* Keys that no context binds, pastes, focus, and the mouse in the view's own coordinates. */
    void (*input)(struct view *view, const struct input_event *event);
    void (*move)(struct view *view, enum motion motion); /* for list_context, and the wheel */
    void (*changed)(struct view *view);                  /* the server's state has */
    /* For a dialog, which is centred: its size, given the screen's. Others fill the screen. */
    void (*size)(struct view *view, int *cols, int *rows);
    void (*free)(struct view *view); /* what it points to */
    /* The dashboard's: the branch under its cursor. One that is selected need not exist yet. */
    const struct branch_listing *(*selected)(const struct app *app);
    void (*select)(struct app *app, const char *branch);
    void (*explain)(struct pager *pager); /* adds to the help what its marks mean */
    void (*prefixed)(struct view *view);  /* the prefix has been pressed over it */
};

/* The first member of a view's own struct, which is on the heap. */
struct view {
    const struct view_ops *ops;
    struct app *app;
    int col, row, cols, rows; /* where it was last drawn */
    bool embedded;
};

/* Returns a zeroed view of `size` bytes, already on top. */
void *view_push(struct app *app, const struct view_ops *ops, size_t size);
/* Frees it, later, and drops the server's answers that it is waiting for. */
void view_close(struct view *view);

/* A zeroed view on no stack, for another to draw and to free. It is in sight when the dashboard is.
 */
void *view_embed(struct app *app, const struct view_ops *ops, size_t size);
bool view_is_on_top(const struct view *view);
void view_free(struct view *view);
void view_free_closed(struct app *app);

extern const struct context list_context, close_context; /* for moving, and for closing */
/* Where a cursor among `count` lines goes, with `rows` in sight. */
int view_apply_motion(enum motion motion, int current, int count, int rows);

extern const struct context *const ui_contexts[];     /* ui/main.c lists them all, and then NULL */
const struct context *context_find(const char *name); /* NULL if there is none */
/* The name of the action's first key, or "" if it has none. The caller frees it. */
char *context_key_name(const struct app *app, const char *context, const char *action);
