/* What all views share: the server's state, the settings, the terminal and the stack of views. */
#pragma once

#include "client/listing.h"
#include "control/control.h"
#include "ui/core/keymap.h"
#include "ui/core/view.h"

/* Panes to open on: one, or one in each of some branches, or else those that were last shown. */
struct app_attach {
    int pane;
    const char *const *branches;
};

struct app {
    uv_loop_t loop;
    const struct paths *paths;
    char *folder; /* the selected project's; at first, where the user started it */
    struct control *control;
    struct listings state;
    json_t *usage;  /* samples, by branch id */
    char *recalled; /* the branch whose whole history was last asked for */
    uint64_t state_time;

    struct theme theme;
    struct keymap *keymap;
    char *theme_name, *keymap_name; /* chosen for this run, over those of config.yaml */
    bool config_unchecked;
    bool emacs_keys; /* in copy mode */

    struct tty tty;
    struct screen *screen;
    int cols, rows;
    struct view *dashboard, *mux;
    struct view **stack; /* the first is one of those two */
    size_t depth;
    struct view **closed;
    size_t closed_count;
    struct keyboard *keyboard;
    void (*click_tab_bar)(struct app *app, int col);
    void (*take_question)(struct app *app, json_t *question);
    char *message;
    enum role message_role;

    bool needs_drawing, needs_painting, suspended;
    uv_prepare_t before_waiting;
    uv_timer_t *message_timer, *animation, *reconnect;
    json_t *questions;        /* of our jobs, still to be answered */
    uv_timer_t *asking_timer; /* runs while there are any */
    uv_signal_t *signals[5];
    int exit_status;
};

struct view *app_top(const struct app *app);
void app_show(struct app *app, struct view *bottom); /* closes all views above it */
void app_redraw(struct app *app);  /* soon. Any input, answer or new state does this by itself */
void app_repaint(struct app *app); /* only pictures have changed */
void app_refresh(struct app *app); /* takes the terminal's size anew, and paints everything */
void app_quit(struct app *app, int status);
void app_leave(struct view *view, int argument); /* the same, as an action */
/* Shows a message for a moment. */
void app_say(struct app *app, enum role role, const char *format, ...) PRINTF(3, 4);
/* Gives the terminal to a program, such as an editor, and waits. Returns its status, or -1. */
int app_run_outside(struct app *app, const char *const *argv);

/* connection.c */
void app_connect(struct app *app);
void app_recall_usage(struct app *app, const char *id); /* the others' samples start short */
void app_recall_all_usage(struct app *app);
void app_enter_folder(struct app *app, const char *folder); /* the state gets its templates */
/* Takes `args`. With a view as `user`, the answer is dropped if the view closes first. */
void app_call(struct app *app, const char *op, json_t *args, control_done_fn *done, void *user);

/* Warns of an unknown key in config.yaml, once the server, which knows them all, is there. */
void app_check_config(struct app *app);

/* The first unfinished job on that subject, or on any for NULL. */
const struct job_listing *app_job_for(const struct app *app, const char *subject);

/* settings.c. After an error the old settings stay. */
bool app_load_settings(struct app *app, struct error *error);
void app_load_default_settings(struct app *app);
