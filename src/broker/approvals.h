/* The server's side of asking before a request leaves: the rules, and the requests that wait. */
#pragma once

#include "broker/common/protocol.h"
#include "server/feature.h"

const json_t *approvals_declared(const struct branch *branch); /* the rules of its template */
void approvals_add_to_policy(struct branch *branch, json_t *document);

/* Takes note of BROKER_PARKED and BROKER_UNPARKED, and passes over other messages. */
void approvals_hear(struct branch *branch, enum broker_message type, const json_t *message);
void approvals_drop(struct branch *branch); /* the broker has let go of its requests */

extern const struct feature approvals_feature;
