/* DHCP's messages, for a client (RFC 2131 and 2132). Addresses are in network order. */
#pragma once

#include "base/buf.h"

#include <stdint.h>

enum dhcp_type { DHCP_DISCOVER = 1, DHCP_OFFER, DHCP_REQUEST, DHCP_ACK = 5 };
enum { DHCP_SERVER_PORT = 67, DHCP_CLIENT_PORT = 68, DHCP_MOST_RESOLVERS = 3 };

struct dhcp_client {
    uint8_t hardware[6];
    uint32_t transaction;
};

/* What a server has said. Whatever it left out is 0. */
struct dhcp_lease {
    enum dhcp_type type;
    uint32_t address, mask, router, server;
    uint32_t resolvers[DHCP_MOST_RESOLVERS];
    uint32_t seconds;
    uint16_t mtu;
};

/* A UDP payload. It asks for `wanted`'s address, and a request names its server. */
void dhcp_compose(const struct dhcp_client *client, enum dhcp_type type,
                  const struct dhcp_lease *wanted, struct buf *out);
/* Reads a whole IP packet. False unless it is an answer to this client's transaction. */
bool dhcp_parse(const struct dhcp_client *client, const uint8_t *packet, size_t length,
                struct dhcp_lease *lease);
