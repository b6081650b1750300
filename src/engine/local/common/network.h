/*
 * An open machine's network: guest -- veth -- the monitor's namespace -- slirp4netns -- host.
 *
 * slirp4netns connects wherever a packet says, 127.0.0.1 included, and a guest's root can write
 * any packet. So the guest never gets the tap device. The kernel routes between the two, in a
 * namespace that the guest does not own, and drops packets for loopback addresses.
 */
#pragma once

#include "engine/local/common/cgroup.h"

#include <stdint.h>

#define NETWORK_GUEST "10.0.2.15"
#define NETWORK_ROUTER "10.0.2.100"
#define NETWORK_GATEWAY "10.0.2.2" /* slirp4netns */
#define NETWORK_RESOLVER "10.0.2.3"
#define NETWORK_MTU "65520"

bool network_available(struct error *error);

struct network {
    int ready, messages;
};

/*
 * Moves the calling process, which is in the outer user namespace, into a network namespace of
 * its own. With `open`, it also keeps slirp4netns running for it, beside the machine's cgroups: a
 * guest that uses up its memory or its processes keeps its network.
 */
bool network_start(struct network *network, bool open, const struct cgroups *cgroups,
                   const struct limits *limits, struct error *error);
/* A tap device of that name in this namespace, open; or -1. */
int network_open_tap(const char *device, const char *name, int flags);
bool network_wait(struct network *network, struct error *error);
void network_sample(int monitor_pid, int64_t *received, int64_t *sent);
