/*
 * The broker's count of what a branch takes from models. A policy's "budget" has an "id", which the
 * branches that share it have in common, a "limit", and what the server knows to be "spent". The
 * broker counts on from that, so a request is judged by every response before it.
 */
#pragma once

#include "broker/relay/exchange.h"

void meter_charge(struct broker_branch *branch, const struct exchange *exchange, int64_t tokens);
bool meter_allows(const struct broker_branch *branch, struct refusal *refusal);
/* Completes `limits`, as from rate_limits.h, and tells the server if they are news. */
void meter_report_limits(struct broker_branch *branch, const struct exchange *exchange,
                         json_t *limits);
