/* Raising network devices, and giving them addresses and routes. Needs only libc. */
#pragma once

#include <stdbool.h>

/* These leave the cause of a failure in errno. */
bool interface_raise(const char *name);
/* Raises it with that address, and a route to the one `peer` at its other end. */
bool interface_connect(const char *name, const char *address, const char *peer, int mtu);
bool interface_route_all(const char *name, const char *router);
