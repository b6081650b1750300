/* In the keeper: the only way of making a connection, so the only place that judges addresses. */
#pragma once

#include "broker/policy/settings.h"

#include <uv.h>

struct dial_result {
    int fd;                    /* the callback's; -1 if it failed */
    const char *problem;       /* why it did */
    enum address_kind refused; /* what policy refused it for; else ADDRESS_PUBLIC */
    bool is_proxy;             /* the socket takes requests with whole URLs */
    const char *proxy_authorization;
};

/* Runs from the loop; the dial is then gone. */
typedef void dial_done_fn(void *user, const struct dial_result *result);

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
