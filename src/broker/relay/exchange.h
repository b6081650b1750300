/* One request and its response: what is decided about them, and the bytes that go out for them. */
#pragma once

#include "broker/accounts/credential.h"
#include "broker/relay/flow.h"
#include "broker/relay/secrets.h"

struct exchange {
    struct http_message request, response;
    struct refusal refusal;
    struct secret secret;
    char *service;          /* whose credential it carries, or NULL */
    bool upgrades;          /* to a WebSocket */
    bool chunked;           /* the response, for the guest */
    bool retried, answered; /* `answered`: the guest has the head of a final response */
    bool is_model;
    uint64_t sent, received;

    char *asked_by;   /* the rule by which it must wait for the user */
    char *parked_id;  /* while it does */
    bool peeked;      /* as much of the body has come as we wait for */
    bool is_unlisted; /* only an approval lets it out */
    bool approved;
};

enum ruling {
    RULING_FORWARD,
    RULING_WAIT, /* until the vault has settled */
    RULING_PEEK, /* it depends on the body */
    RULING_PARK,
    RULING_REFUSE,
};

void exchange_begin(struct exchange *exchange); /* in place of the last one, or of {0} */
void exchange_free(struct exchange *exchange);

/* The route whose credential it gets, or NULL. */
const struct route *exchange_route(const struct exchange *exchange, const struct flow *flow);
/* It can be asked again at any time. */
enum ruling exchange_judge(struct exchange *exchange, struct flow *flow);

/* Right after RULING_FORWARD. `proxy` is NULL unless the request goes to a proxy, untunnelled. */
void exchange_add_request(const struct exchange *exchange, const struct flow *flow,
                          const struct upstream_proxy *proxy, struct scan *scan, struct buf *out);
/* False, with a refusal set, for a response that cannot be passed on. */
bool exchange_add_response(struct exchange *exchange, const struct flow *flow, struct scan *scan,
                           struct buf *out);
bool exchange_keeps_alive(const struct exchange *exchange);
void exchange_log(const struct exchange *exchange, struct flow *flow, const char *remark);
