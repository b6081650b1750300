/* Inside the broker's process. A flow is one connection of a branch. */
#pragma once

#include "broker/dial.h"
#include "broker/h2.h"
#include "broker/journal.h"
#include "link/pump.h"

#include <openssl/ssl.h>

struct broker {
    uv_loop_t loop;
    struct paths paths;
    struct wire *server;
    struct broker_settings settings;
    struct error bad_settings; /* while set, nothing gets out */
    uint64_t settings_stamp;
    char *fallback_proxy;
    struct authority *authority;
    SSL_CTX *upstream;
    struct vault *vault;
    struct pump_pool pool;
    uv_timer_t *report_timer;
    struct broker_branch **branches;
    size_t branch_count;
};

struct broker_branch {
    struct broker *broker;
    char *id;
    json_t *document;     /* as the server sent it */
    struct policy policy; /* with the rules of config.yaml */
    struct flow **flows;
    size_t flow_count;
    int journal;
    int requests, closed;
    int64_t tokens;
    uint64_t traffic; /* bytes, both ways */
    bool changed;     /* there is something to report */
    struct h2_quota h2_quota;
    uint64_t without_h2[64]; /* see upstream_lacks_h2() */
};

void broker_report_soon(struct broker_branch *branch);
/* Each is NULL if it fails. */
SSL *broker_serve_tls(struct broker *broker, const char *host);
SSL *broker_connect_tls(struct broker *broker, const char *host); /* verifies that name */
