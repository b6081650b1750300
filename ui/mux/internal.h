/* The multiplexer's state, shared by the files of this folder. */
#pragma once

#include "term/pane_client.h"
#include "ui/mux/mux.h"
#include "ui/mux/tabs.h"

/* This dashboard's dealings with one pane. There is one for each pane that the server has. */
struct window {
    struct mux *mux;
    int id;
    struct pane_client *client; /* from when it is first shown */
    bool visible, focused, ever_visible;
    int cols, rows; /* as last asked for */
    bool copying;   /* in copy mode */
    bool browsing;  /* scrolled back or selecting, so that typing must first return */
    bool broadcast;
    int alerts; /* as the server last counted them */
    bool unseen;
    int events, attended; /* its agent's, likewise; and the last that the user has looked at */
    uint64_t notify_debt;
    uint64_t last_focused;
    uint64_t title_hash; /* of what its title row shows of the picture */
};

struct drag {
    enum { DRAG_NONE, DRAG_BORDER, DRAG_SELECTION, DRAG_PROGRAM } kind;
    struct layout_border border;
    int pane;
    int clicks, col, row;
    uint64_t time;
    bool moved;
};

struct mux {
    struct view view;
    struct tabs tabs;
    char *project;  /* whose tabs the bar has over the dashboard and the tiling */
    char *chosen;   /* on the dashboard, where it need have no branch yet; or NULL */
    json_t *stored; /* the arrangement that the server last had */
    int saving;     /* changes of ours that it has not confirmed */
    struct window **windows;
    size_t window_count;
    struct strv attach; /* see struct app_attach */
    int attach_pane;
    bool attaching, started;
    bool terminal_focused, reports_motion;
    struct drag drag;
    char *yanked;         /* what the user last copied */
    struct buf offered;   /* what a program last copied, until it is passed on */
    uint64_t copied_hash; /* of whatever last went from a pane to the clipboard */
    uv_timer_t *retry, *copy_timer;
};

/* mux.c */
struct mux *mux_of(const struct app *app);
struct layout_rect mux_area(const struct mux *mux);
/* A pane's place in the current tab, title row included. False if it is not shown. */
bool mux_place(const struct mux *mux, int pane, struct layout_rect *rect);
void mux_save(struct mux *mux); /* after any change to the tabs */
void mux_enter(struct mux *mux);

/* projects.c. A project is a checkout's path, or "" for what has none. */
const char *mux_project_current(const struct mux *mux);
const char *mux_project_of_pane(const struct mux *mux, int pane); /* NULL on the host */
const char *mux_project_name(const struct mux *mux, const char *project);
struct strv mux_project_list(const struct mux *mux);         /* by name, and "" last */
void mux_project_settle(struct mux *mux);                    /* puts each tab where it belongs */
void mux_project_show(struct mux *mux, const char *project); /* without a tab, on the dashboard */
/* Selects the branch, or for NULL one of the project's. */
void mux_project_show_dashboard(struct mux *mux, const char *project, const char *branch);
void mux_project_step(struct view *view, int step); /* an action */

/* windows.c */
struct window *window_find(const struct mux *mux, int id);
struct window *window_focused(const struct mux *mux);  /* of the current tab; NULL without one */
struct window *window_in_front(const struct app *app); /* the same, but NULL on the dashboard */
const struct pane_listing *
window_pane(const struct window *window);              /* as the server describes it */
const char *window_place(const struct window *window); /* its branch, or "host" */
void windows_update(struct mux *mux);                  /* after a new state */
void windows_free(struct mux *mux);
/* The event also goes to the panes that it broadcasts to. */
void window_type(struct window *window, const struct input_event *event);
void window_viewport(struct window *window, enum viewport_command command, int col, int row,
                     const char *text);

/* attention.c */
void attention_update(struct window *window, const struct pane_listing *pane);
void attention_given(struct window *window); /* the user has come to it, or typed in it */
enum agent_state attention_state(const struct window *window); /* an unseen bell needs them too */

/* paste.c. For an agent, only an image is taken; without one it gets the key that was pressed. */
void paste_clipboard(struct window *window, bool for_agent);
/* The same for a text and for its paste, in which a terminal may change blanks and line ends. */
uint64_t paste_hash(const char *bytes, size_t length);
void paste_text(struct window *window, const struct input_event *event);

/* opening.c. With `side` below 0 the shell gets a tab of its own. */
void opening_ask(struct mux *mux, int side);
void opening_show(struct app *app, int pane); /* where it shows now, in its tab, or in a new one */

/* mux_draw.c, mouse.c, copy.c */
void mux_draw(struct view *view, struct canvas canvas);
void mouse_handle(struct mux *mux, const struct mouse *mouse);
void copy_begin(struct view *view, int pages_up);
void copy_selection(struct window *window, bool then_leave);
void copy_paste(struct view *view, int argument);
void copy_list_links(struct view *view, int argument);
