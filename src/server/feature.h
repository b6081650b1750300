/*
 * A part of the server that keeps state of its own and follows the branches. Features open after
 * the core and the panes, in the order of the list in feature.c, and close in reverse.
 */
#pragma once

#include "server/server.h"

/* All but `open` are optional. Branches may already be linked when `open` runs. */
struct feature {
    void *(*open)(struct server *server); /* returns the state that the others get */
    void (*close)(void *state);
    void (*tick)(void *state); /* once a second */
    void (*branch_changed)(void *state, struct branch *branch);
    void (*branch_removed)(void *state, struct branch *branch);
    void (*describe)(void *state, json_t *description); /* adds to what dashboards are sent */
    void (*stopping)(void *state); /* the server waits for the jobs that this starts */
};

/* The others are declared in their own headers. */
extern const struct feature ssh_feature, port_feature, task_feature, mcp_feature;

/* Its state; NULL before it has opened and after it has closed. */
void *feature_state(const struct server *server, const struct feature *feature);

void features_open(struct server *server);
void features_close(struct server *server);
void features_tick(struct server *server);
void features_stopping(struct server *server);
void features_branch_changed(struct server *server, struct branch *branch);
void features_branch_removed(struct server *server, struct branch *branch);
void features_describe(struct server *server, json_t *description);
