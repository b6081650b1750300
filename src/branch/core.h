/* What every feature in the server works on: the engines, the jobs and the branches. */
#pragma once

#include "branch/setting.h"
#include "engine/engine.h"

struct branch;
struct link_call;

struct server;

struct core_events {
    void (*changed)(struct server *server); /* something that a listing shows */
    void (*branch_changed)(struct server *server, struct branch *branch); /* its status or link */
    void (*branch_removed)(struct server *server, struct branch *branch);
    void (*branch_linked)(struct server *server,
                          struct branch *branch); /* before the link is used */
    void (*branch_called)(struct server *server, struct branch *branch,
                          const struct link_call *call);
    void (*littered)(struct server *server, struct engine *engine); /* as in engine_events */
    void (*describe)(struct server *server, const struct branch *branch, json_t *description);
};

struct core {
    uv_loop_t *loop;
    const struct paths *paths;
    struct jobs *jobs;
    struct saver *saver;
    const struct core_events *events;
    struct server *server;
    const struct setting **settings; /* every stored one */
    size_t setting_count;
    int64_t started;         /* when the server started */
    bool stopping;           /* the server is shutting down */
    bool attended;           /* a dashboard is open */
    struct engine *local;    /* the embedded engine, where a branch runs unless it says */
    struct engine **engines; /* one for each host, the local one first */
    size_t engine_count;
    struct engine **dropped; /* of hosts that were removed: any job may still point to one */
    size_t dropped_count;
    struct branch **branches; /* oldest first */
    size_t branch_count;
    struct branch **trash; /* oldest first; see trash.h */
    size_t trash_count;

    struct strv unreadable_ids; /* of branches whose records we cannot read, and must not touch */
    struct strv problems;       /* messages about unreadable records and hosts */
    struct strv pinned_images;  /* that unfinished builds need */
};

/* Opens the engines and loads the branches. The caller has set the fields up to `settings`. */
bool core_open(struct core *core, struct error *error);
void core_connect(struct core *core); /* to the branches that are running */
void core_close(struct core *core);
void core_changed(struct core *core);
struct engine *core_engine(const struct core *core, const char *host, struct error *error);
struct engine *core_add_host(struct core *core, const char *name, struct error *error);
/* Once no branch is on it. Its engine is disconnected, and lives as long as the core. */
void core_drop_host(struct core *core, struct engine *engine);
/* The name of the queue for jobs on a host as a whole. The caller frees it. */
char *core_host_queue(const char *host);
