/*
 * The panes. Each joins a session of a helper, which owns the program, to a pane process, which
 * owns the screen. Both outlive the server, and either is replaced if it dies. DATA/panes.json
 * lists them, so that after a reboot they come back, with fresh shells in the same folders.
 */
#pragma once

#include "branch/branch.h"
#include "link/terminal.h"
#include "server/request.h"
#include "term/pane_client.h"

struct pane {
    struct panes *panes;
    int id;
    char *branch_id;  /* NULL for a pane on the host */
    struct strv argv; /* empty for a shell */
    struct strv env;  /* on the host, its dashboard's. Never stored: it may hold secrets */
    char *cwd;
    int cols, rows;
    bool closes;   /* by itself, when its program succeeds */
    bool restarts; /* its command runs again when its branch has been stopped and started */
    bool exited;
    int status;
    bool interrupted; /* its command was lost with its branch, and a shell has taken its place */
    bool dropped;     /* what it has lost is not to come back with everything else */
    char *problem;    /* why it could not start, or NULL */

    char *command;  /* in the foreground now */
    char *programs; /* the same, as guest/foreground.h describes it; NULL until it is known */
    char *line, *lost_line; /* the first of those, unless it is the shell; and its last session's */
    int alerts;             /* ever raised */
    bool unseen;
    char *alert;

    struct pane_agent *agent; /* the watcher's own, or NULL */
    json_t *agent_record;     /* what it has stored with the pane */

    int awaited_job; /* "pane.send" lets this job end first, if it is still there */

    bool fresh;          /* its argv has not been started yet */
    struct strv instead; /* what to start in its place, this once */
    struct terminal *terminal;
    struct session_mark mark;
    bool attached;
    struct pane_client *client;
    int pid;
    uint64_t spawned; /* when its process started, by the loop's clock */
    int early_ends;   /* how many of its processes in a row ended early */
    bool answered;    /* its last process got that far */
    char *fault;      /* why its process is not restarted, or NULL. Its program may run */
    bool blank;       /* its process is new, and has had no session yet */
    uv_timer_t *respawn, *redraw;
    struct pane_waiter **waiters;
    size_t waiter_count;
};

enum pane_event {
    PANE_FOREGROUND, /* the foreground program has changed */
    PANE_ENDED,      /* its program has ended by itself */
    PANE_REPLACED,   /* the user has restarted it */
    PANE_LOST,       /* its program was killed, or has gone with its machine or its helper */
    PANE_CLOSING,    /* it is about to be freed */
    PANE_SAVING,     /* `agent_record` is about to be stored */
};

/* Hooks for the agent feature, so that panes do not depend on it. */
struct pane_watcher {
    void (*event)(struct pane *pane, enum pane_event event);
    void (*describe)(const struct pane *pane, json_t *listing);
    bool (*speaks_for)(const struct pane *pane); /* so that its bell is no alert */
};

struct panes {
    struct core *core;
    struct pane **items;
    size_t count;
    int last_id;
    struct host_link *host;
    uv_timer_t *save_timer;
    const struct pane_watcher *watcher; /* or NULL */
    json_t *layout;
    uv_timer_t *layout_timer;
};

struct panes *panes_of(const struct core *core);
bool panes_open(struct core *core, struct error *error);
void panes_close(struct core *core); /* they keep running */
json_t *panes_describe(const struct panes *panes);
void panes_branch_changed(struct branch *branch);
void panes_branch_removed(struct branch *branch);
struct pane *request_pane(struct request *request); /* that "pane" names */
struct pane *panes_find(const struct panes *panes, int id, struct error *error);

/* Copies `wanted`'s fields from `branch_id` to `restarts`. It starts when its branch is ready. */
struct pane *pane_create(struct panes *panes, const struct pane *wanted, struct error *error);
int pane_size(int wanted, int fallback); /* of a request's columns or rows */
void pane_restart(struct pane *pane, const struct strv *instead); /* NULL for its own argv */
struct branch *pane_branch(const struct pane *pane);              /* NULL on the host */
bool pane_has_process(const struct pane *pane, struct error *error);
bool pane_takes_input(const struct pane *pane, struct error *error);
bool pane_has_only_a_shell(const struct pane *pane); /* or nothing that is known */
void pane_kill(struct pane *pane);
json_t *pane_describe(const struct pane *pane);
/* Makes the current step wait until its program has started, or ended. Sets the result "pane". */
void pane_await(struct pane *pane, struct job *job, bool until_exit);

/* For process.c and store.c. */
void pane_notify(struct pane *pane, enum pane_event event);
void pane_announce(struct pane *pane); /* to those who wait for it, and to dashboards */
void pane_connect_session(struct pane *pane);

/* process.c. Both find the pane's process or start one; the second retries until it works. */
bool pane_connect_process(struct pane *pane, struct error *error);
void pane_revive(struct pane *pane);

/* store.c */
bool panes_load(struct panes *panes, struct error *error);
void panes_save(struct panes *panes);
void panes_save_soon(struct panes *panes);
struct pane *panes_add(struct panes *panes, int id);
void panes_set_layout(struct panes *panes, json_t *layout);
void panes_flush(struct panes *panes); /* saves now whatever is waiting for that */
