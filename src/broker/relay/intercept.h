/*
 * A flow whose requests the broker reads. Its first bytes tell whether it is one session in HTTP/1,
 * or HTTP/2 with a session for each stream.
 */
#pragma once

#include "broker/relay/flow.h"

/* Takes `fd` and `ssl`, which may be NULL. With flow->refusal set, that is all it will answer. */
void intercept_start(struct flow *flow, int fd, SSL *ssl, const struct buf *opening);
void intercept_review(struct flow *flow); /* see flow_review() */
void intercept_end(struct flow *flow);    /* for flow_close(), whether or not it was started */
/* The user's answer for a parked request, which may have gone since. */
void intercept_decide(struct broker_branch *branch, const char *id, bool approved);
