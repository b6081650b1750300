/* In the keeper: the only way of making a connection, so the only place that judges addresses. */
#pragma once

#include "broker/dial.h"

#include <uv.h>

struct connector_request {
    const char *host;
    int port;
    bool may_be_private;
    bool plain_http; /* as for dial_start() */
};

struct connector;

/* `done` runs from the loop; the connector is then gone. */
struct connector *connector_start(uv_loop_t *loop, const struct broker_settings *settings,
                                  const struct connector_request *request, dial_done_fn *done,
                                  void *user);
void connector_cancel(struct connector *call);
