/* The server: the one process that owns a store. control/protocol.h describes its protocol. */
#pragma once

#include "branch/core.h"

struct server {
    uv_loop_t loop;
    struct paths paths;
    struct core core;
    struct panes *panes;
    struct watch *watch;
    struct gate *gate;
    void **features; /* their states; see feature.h */
    size_t feature_count;
    struct client **clients;
    size_t client_count;
    json_t *layout;
    json_t *templates; /* as last described, by subscribers' folders; or NULL */

    int lock, listener;
    uv_poll_t *accepting;
    uv_signal_t *signals[2];
    uv_timer_t *tick, *publish_timer, *layout_timer;
    int64_t started;
    bool stopping;
};

/* `coppice __server`. Reports on descriptor 3, with a line of JSON, once it listens or cannot. */
int server_main(void);
void server_stop(struct server *server); /* after cancelling its jobs; branches keep running */
