/* Joins a connection that the guest has opened on its link to a socket on the host. */
#pragma once

#include "link/link.h"

/* Returns the socket, which the caller owns, or -1 after refusing the connection. */
int bridge_accept(uv_loop_t *loop, struct link *link, const struct link_call *call);
