/* Inside the broker's process. A flow is one connection of a branch. */
#pragma once

#include "base/wire.h"
#include "broker/common/journal.h"
#include "broker/http/h2.h"
#include "broker/relay/dial.h"
#include "link/pump.h"

#include <openssl/ssl.h>

struct broker {
    uv_loop_t loop;
    struct wire *server, *keeper;
    int64_t serial;            /* see keeper_protocol.h */
    json_t *allow;             /* the rules of config.yaml */
    struct error bad_settings; /* while set, nothing gets out */
    int64_t settings_stamp;
    struct tls *tls;
    struct dial **dials;
    size_t dial_count;
    int64_t last_dial;
    struct pump_pool pool;
    json_t *spent; /* see meter.h */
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
    struct kept_secret { /* for secrets.c */
        const json_t *service;
        json_t *answer;
        uint64_t until;
    } secret;
    int requests, closed;
    int64_t tokens, charged; /* the second counts only those of models */
    uint64_t traffic;        /* bytes, both ways */
    bool changed;            /* there is something to report */
    int parked;
    uint64_t limits_digest; /* of the rate limits that it last reported */
    struct h2_quota h2_quota;
    uint64_t without_h2[64]; /* see upstream_lacks_h2() */
};

void broker_report_soon(struct broker_branch *branch);
void broker_log(struct broker_branch *branch, const struct journal_entry *entry);
/* Each is NULL if it fails. */
SSL *broker_serve_tls(struct broker *broker, const char *host);
SSL *broker_connect_tls(struct broker *broker, const char *host); /* verifies that name */
