/* What every feature in the server works on: the engines, the jobs and the branches. */
#pragma once

#include "engine/engine.h"

struct branch;
struct link_call;

struct core_events {
    void (*changed)(void *user);                               /* something that a listing shows */
    void (*branch_changed)(void *user, struct branch *branch); /* its status or link */
    void (*branch_removed)(void *user, struct branch *branch);
    void (*branch_linked)(void *user, struct branch *branch); /* before anything uses the link */
    void (*branch_called)(void *user, struct branch *branch, const struct link_call *call);
    void (*littered)(void *user, struct engine *engine); /* as in engine_events */
};

struct core {
    uv_loop_t *loop;
    const struct paths *paths;
    struct jobs *jobs;
    struct engine *local; /* the embedded engine */
    const struct core_events *events;
    void *user;
    struct engine **engines; /* one for each host, the local one first */
    size_t engine_count;
    struct engine **dropped; /* of hosts that were removed: any job may still point to one */
    size_t dropped_count;
    struct branch **branches; /* oldest first */
    size_t branch_count;
    struct branch **trash; /* oldest first; see trash.h */
    size_t trash_count;
    struct spares *spares;      /* see server/spare.h */
    struct strv unreadable_ids; /* of branches whose records we cannot read, and must not touch */
    struct strv problems;       /* why not */
    struct strv pinned_images;  /* that unfinished builds need */
};

/* The caller has set the fields up to `user`, but for `local`. Reconnects running branches. */
bool core_open(struct core *core, struct error *error);
void core_close(struct core *core);
void core_changed(struct core *core);
struct engine *core_engine(const struct core *core, const char *host, struct error *error);
struct engine *core_add_host(struct core *core, const char *name, struct error *error);
/* Once no branch is on it. Its engine is disconnected, and lives as long as the core. */
void core_drop_host(struct core *core, struct engine *engine);
/* The name of the queue for jobs on a host as a whole. The caller frees it. */
char *core_host_queue(const char *host);
