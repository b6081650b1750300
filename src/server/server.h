/* The server: the one process that owns a store. control/protocol.h describes its protocol. */
#pragma once

#include "server/feature.h"

struct server {
    uv_loop_t loop;
    struct paths paths;
    struct core core;
    const struct feature *const *features; /* ends with NULL */
    void **states;
    size_t open_count; /* how many of the features are open */
    struct client **clients;
    size_t client_count;
    json_t *projects; /* what describe_project last gave, by folder; or NULL */
    int lock, listener;
    uv_poll_t *accepting;
    uv_signal_t *signals[2];
    uv_timer_t *tick, *publish_timer;
};

/* Calls that hook of every open feature that has it. */
#define CALL_FEATURES(server, hook, ...)                       \
    for (size_t each = 0; each < (server)->open_count; each++) \
        if ((server)->features[each]->hook)                    \
    (server)->features[each]->hook(__VA_ARGS__)

extern const struct feature server_feature; /* its own requests */

/* Reports on descriptor 3, with a line of JSON, once it listens or cannot. `client` is the path of
 * `coppice`. */
int server_main(const struct feature *const *features, const char *client);
void server_stop(struct server *server); /* after cancelling its jobs; branches keep running */
