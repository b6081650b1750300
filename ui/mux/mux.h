/* The multiplexer: tabs of split panes. The server stores the arrangement, for every dashboard. */
#pragma once

#include "agent/state.h"
#include "ui/core/app.h"

/* With `attach`, it shows itself once the server's state has come; see ui_main(). */
struct view *mux_new(struct app *app, const struct app_attach *attach);

/*
 * Shows one pane of each branch. With `another`, each is a new shell. Several share a new tab, if
 * they are of one project and in no tab yet; otherwise they are tiled.
 */
void mux_open(struct app *app, const char *const *branches, bool another);
void mux_tile(struct app *app, const char *const *branches); /* which leaves every tab as it is */
void mux_run_on_host(struct app *app, const char *const *argv); /* in a new tab, which stays */
/* Shows the pane that a result names, or the error. Shaped to be a control_done_fn. */
void mux_show_answer(void *app, json_t *result, const struct error *error);
/* An answer that names a new pane comes before the state that lists it. Returns its id. */
int mux_learn_pane(struct app *app, const struct pane_listing *pane);
/* One that needs the user, or else the one last in focus, or an agent's; 0 if it has none. */
int mux_pane_of(struct app *app, const char *branch);

/* The project whose tabs the number keys go to from the dashboard. NULL: what has no project. */
void mux_choose_project(struct app *app, const char *checkout);

/* Tabs are counted within the current project, and the dashboard is -1. */
int mux_current_tab(const struct app *app);
void mux_show_tab(struct app *app, int index);
int mux_draw_tabs(struct app *app, struct canvas canvas); /* returns the column after them */
void mux_click_tabs(struct app *app, int col, int cols);  /* of a canvas that is `cols` wide */
size_t mux_waiting_count(const struct app *app); /* agents out of sight that need the user */
void mux_go_to_waiting(struct view *view, int argument); /* an action */
/* How many panes typing now goes to; 0 unless they are several. */
size_t mux_broadcast_count(const struct app *app);
void mux_update_visibility(struct app *app, bool visible); /* before each drawing */

extern const struct context prefix_context, pane_context, ended_context, copy_context,
    copy_vi_context, copy_emacs_context;
