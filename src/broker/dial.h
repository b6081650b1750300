/* The broker's only way of making a connection, so the only place where addresses are judged. */
#pragma once

#include "broker/settings.h"

#include <uv.h>

struct dial_request {
    const char *host;
    int port;
    bool may_be_private;
    bool plain_http; /* a proxy is then sent the requests themselves, not asked for a tunnel */
};

struct dial_result {
    int fd;                    /* the callback's; -1 if it failed */
    const char *problem;       /* why it did */
    enum address_kind refused; /* what policy refused it for; else ADDRESS_PUBLIC */
    bool is_proxy;             /* the socket takes requests with whole URLs */
    const char *proxy_authorization;
};

/* Runs from the loop; the dial is then gone. */
typedef void dial_done_fn(void *user, const struct dial_result *result);

struct dial;

struct dial *dial_start(uv_loop_t *loop, const struct broker_settings *settings,
                        const struct dial_request *request, dial_done_fn *done, void *user);
void dial_cancel(struct dial *dial); /* NULL is allowed */
