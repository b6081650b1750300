/*
 * The panes. Each joins a session of a helper, which owns the program, to a pane process, which
 * owns the screen. Both outlive the server, and either is replaced if it dies. DATA/panes.json
 * lists them, so that after a reboot they come back, with fresh shells in the same folders.
 */
#pragma once

#include "agent/track.h"
#include "branch/branch.h"
#include "link/tether.h"
#include "term/pane_client.h"

struct pane {
    struct panes *panes;
    int id;
    char *branch_id;  /* NULL for a pane on the host */
    struct strv argv; /* empty for a shell */
    struct strv env;  /* on the host, its dashboard's. Never stored: it may hold secrets */
    char *cwd;
    int cols, rows;
    bool closes; /* by itself, when its program succeeds */
    bool exited;
    int status;
    bool interrupted; /* its command was lost with its branch, and a shell has taken its place */
    char *problem;    /* why it could not start, or NULL */

    char *command;  /* in the foreground now */
    char *programs; /* the same, as guest/foreground.h describes it; NULL until it is known */
    int alerts;     /* ever raised */
    bool unseen;
    char *alert;

    /* Kept by agents.c. */
    struct agent_track agent;
    char *agent_line, *agent_cwd; /* how and where the last one ran */
    char *resumable;              /* the name of one that was lost with its session, or NULL */
    int announced;                /* the last of its events that has been put on the desktop */
    uint64_t notify_debt;
    bool unexamined; /* its foreground has changed */
    struct observer *observer;

    bool fresh;          /* its argv has not been started yet */
    struct strv instead; /* what to start in its place, this once */
    struct tether *tether;
    struct session_mark mark;
    bool attached;
    struct pane_client *client;
    int pid;
    uint64_t spawned; /* its process, by the loop's clock */
    int early_ends;   /* of its processes, in a row */
    char *fault;      /* why no other is started, or NULL. Its program may still run */
    bool blank;       /* its process is new, and has had no session yet */
    uv_timer_t *respawn, *redraw;
    struct pane_waiter **waiters;
    size_t waiter_count;
};

enum pane_event {
    PANE_FOREGROUND, /* has changed */
    PANE_ENDED,      /* its program has, by itself */
    PANE_REPLACED,   /* by the user */
    PANE_LOST,       /* its program was killed, or has gone with its machine or its helper */
    PANE_CLOSING,
};

struct panes {
    struct core *core;
    struct pane **items;
    size_t count;
    int last_id;
    struct host_link *host;
    uv_timer_t *save_timer;
    void (*watcher)(void *user, struct pane *pane, enum pane_event event); /* optional */
    void *watcher_user;
};

struct panes *panes_open(struct core *core, struct error *error);
void panes_close(struct panes *panes); /* they keep running */
json_t *panes_describe(const struct panes *panes);
void panes_branch_changed(struct panes *panes, struct branch *branch);
void panes_branch_removed(struct panes *panes, struct branch *branch);
struct pane *panes_find(const struct panes *panes, int id, struct error *error);

/* Copies `wanted`'s fields from `branch_id` to `closes`. It starts when its branch is ready. */
struct pane *pane_create(struct panes *panes, const struct pane *wanted, struct error *error);
int pane_size(const json_t *args, const char *key, int fallback); /* a request's "cols" or "rows" */
void pane_restart(struct pane *pane, const struct strv *instead); /* NULL for its own argv */
struct branch *pane_branch(const struct pane *pane);              /* NULL on the host */
bool pane_has_process(const struct pane *pane, struct error *error);
bool pane_takes_input(const struct pane *pane, struct error *error);
void pane_kill(struct pane *pane);
json_t *pane_describe(const struct pane *pane);
/* Makes the current step wait until its program has started, or ended. Sets the result "pane". */
void pane_await(struct pane *pane, struct job *job, bool until_exit);

/* For pane_process.c. */
void pane_announce(struct pane *pane); /* to those who wait for it, and to dashboards */
void pane_connect_session(struct pane *pane);

/* pane_process.c. Both find the pane's process or start one; the second tries until it has. */
bool pane_connect_process(struct pane *pane, struct error *error);
void pane_revive(struct pane *pane);

/* panes_store.c */
bool panes_load(struct panes *panes, struct error *error);
void panes_save(struct panes *panes);
void panes_save_soon(struct panes *panes);
struct pane *panes_add(struct panes *panes, int id);
