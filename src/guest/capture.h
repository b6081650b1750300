/*
 * Steers the guest's outbound TCP to the helper, with addresses and a route on the loopback device
 * and a table of nftables rules. This is plumbing, not policy: whoever undoes it has no network.
 */
#pragma once

#include "base/error.h"

enum { CAPTURE_PORT = 61 }; /* at DNS_SERVER */

/*
 * Captures connections to the resolver's addresses, and with `everything` to any other that has no
 * route. Returns a descriptor that the rules last as long as, or -1.
 */
int capture_start(bool everything, struct error *error);
