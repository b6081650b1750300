/* The broker's side of a parked request: showing it to the server, and taking the answer. */
#pragma once

#include "broker/relay/exchange.h"

uint64_t parking_patience_ms(const struct flow *flow);
/* False, with the exchange's refusal set, if nobody can be asked. */
bool parking_begin(struct exchange *exchange, struct flow *flow);
/* Does nothing unless it is parked. `outcome` is a word, as `coppice events` has it. */
void parking_end(struct exchange *exchange, struct flow *flow, const char *outcome);
void parking_decide(struct exchange *exchange, struct flow *flow, bool approved);
void parking_expire(struct exchange *exchange, struct flow *flow);
