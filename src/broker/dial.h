/* The broker's only way of making a connection: it asks the keeper for one. */
#pragma once

#include "broker/settings.h"

struct dial_result {
    int fd;                    /* the callback's; -1 if it failed */
    const char *problem;       /* why it did */
    enum address_kind refused; /* what policy refused it for; else ADDRESS_PUBLIC */
    bool is_proxy;             /* the socket takes requests with whole URLs */
    const char *proxy_authorization;
};

/* Runs from the loop; the dial is then gone. */
typedef void dial_done_fn(void *user, const struct dial_result *result);

struct broker;
struct broker_branch;
struct dial;

/* With `plain_http`, a proxy is sent the requests themselves, and not asked for a tunnel. */
struct dial *dial_start(struct broker_branch *branch, const char *host, int port, bool plain_http,
                        dial_done_fn *done, void *user);
void dial_cancel(struct dial *dial);                            /* NULL is allowed */
void dial_finish(struct broker *broker, const json_t *message); /* for KEEPER_DIALLED */
