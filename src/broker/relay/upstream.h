/*
 * A flow's connections to its server. The streams of a guest that speaks HTTP/2 share one if the
 * server speaks it too. Otherwise each request has a connection to itself while it lasts.
 */
#pragma once

#include "broker/http/peer.h"
#include "broker/relay/flow.h"

/* Runs from the loop, with a peer to take over or else a refusal, and may close the flow. */
typedef void upstream_done_fn(void *user, struct peer *server, const struct refusal *refusal);

struct upstream *upstream_new(struct flow *flow);
void upstream_free(struct upstream *upstream); /* NULL is allowed */

struct peer *upstream_take_idle(struct upstream *upstream); /* one that was used before, or NULL */
void upstream_keep(struct upstream *upstream, struct peer *server); /* after a whole response */
void upstream_connect(struct upstream *upstream, upstream_done_fn *done, void *user);
void upstream_cancel(struct upstream *upstream, const void *user);
/* If its connections lead to a proxy that takes whole URLs, that one. */
const struct upstream_proxy *upstream_proxy(const struct upstream *upstream);

/* Whether that place has lately spoken only HTTP/1 to the branch. */
bool upstream_lacks_h2(const struct flow *flow);
