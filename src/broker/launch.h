/* In the server: starts the keeper, which starts the broker, and tells it what it must know. */
#pragma once

#include "base/paths.h"
#include "broker/common/protocol.h"

struct launch {
    const struct paths *paths;
    struct wire *keeper;
    int broker_pid; /* 0 until the keeper has said */
    int64_t serial;
    bool ended;
    struct error failure; /* if the broker ended with one */
};

/* Returns a socket to the broker, which ends when either process does, or -1. */
int launch_start(struct launch *launch, uv_loop_t *loop, const struct paths *paths,
                 struct error *error);
void launch_stop(struct launch *launch); /* also for {0} */
/* broker_send(), for BROKER_POLICY, BROKER_CONNECT and BROKER_FORGET. */
void launch_send(struct launch *launch, struct wire *broker, enum broker_message type,
                 json_t *message, int fd);
