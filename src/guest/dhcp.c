#include "guest/dhcp.h"

#include <arpa/inet.h>

/* Where things are in a message. */
enum { AT_TRANSACTION = 4, AT_ADDRESS = 16, AT_HARDWARE = 28, AT_COOKIE = 236 };
enum { AT_OPTIONS = 240, LEAST_LENGTH = 300, IP_HEADER = 20, UDP_HEADER = 8 };
enum { PAD = 0, MASK = 1, ROUTER = 3, RESOLVERS = 6, MTU = 26, WANTED = 50, SECONDS = 51 };
enum { TYPE = 53, SERVER = 54, QUESTIONS = 55, END = 255 };

static const uint8_t cookie[] = {99, 130, 83, 99};

static void add_option(struct buf *out, uint8_t code, const void *value, uint8_t length)
{
    buf_add(out, (const uint8_t[]){code, length}, 2);
    buf_add(out, value, length);
}

void dhcp_compose(const struct dhcp_client *client, enum dhcp_type type,
                  const struct dhcp_lease *wanted, struct buf *out)
{
    static const uint8_t questions[] = {MASK, ROUTER, RESOLVERS, MTU};
    uint8_t head[AT_OPTIONS] = {1, 1, sizeof client->hardware}; /* a request, on Ethernet */
    memcpy(head + AT_TRANSACTION, &client->transaction, sizeof client->transaction);
    memcpy(head + AT_HARDWARE, client->hardware, sizeof client->hardware);
    memcpy(head + AT_COOKIE, cookie, sizeof cookie);
    size_t start = out->length;
    buf_add(out, head, sizeof head);
    add_option(out, TYPE, &(uint8_t){type}, 1);
    add_option(out, QUESTIONS, questions, sizeof questions);
    if (wanted->address)
        add_option(out, WANTED, &wanted->address, sizeof wanted->address);
    if (type == DHCP_REQUEST)
        add_option(out, SERVER, &wanted->server, sizeof wanted->server);
    buf_add_char(out, (char)END);
    while (out->length - start < LEAST_LENGTH)
        buf_add_char(out, PAD);
}

static void read_option(uint8_t code, const uint8_t *value, size_t length, struct dhcp_lease *lease)
{
    uint32_t *const numbers[] = {[MASK] = &lease->mask,
                                 [ROUTER] = &lease->router,
                                 [SECONDS] = &lease->seconds,
                                 [SERVER] = &lease->server};
    if (code < COUNT(numbers) && numbers[code] && length >= 4)
        memcpy(numbers[code], value, 4);
    else if (code == RESOLVERS)
        memcpy(lease->resolvers, value, MIN(length / 4 * 4, sizeof lease->resolvers));
    else if (code == MTU && length == 2)
        lease->mtu = value[0] << 8 | value[1];
    else if (code == TYPE && length == 1)
        lease->type = value[0];
}

bool dhcp_parse(const struct dhcp_client *client, const uint8_t *packet, size_t length,
                struct dhcp_lease *lease)
{
    size_t udp = length >= IP_HEADER && packet[9] == IPPROTO_UDP ? (packet[0] & 15) * 4 : length;
    if (length < udp + UDP_HEADER + AT_OPTIONS ||
        (packet[udp + 2] << 8 | packet[udp + 3]) != DHCP_CLIENT_PORT)
        return false;
    const uint8_t *message = packet + udp + UDP_HEADER, *end = packet + length;
    if (memcmp(message + AT_TRANSACTION, &client->transaction, sizeof client->transaction) != 0 ||
        memcmp(message + AT_HARDWARE, client->hardware, sizeof client->hardware) != 0 ||
        memcmp(message + AT_COOKIE, cookie, sizeof cookie) != 0)
        return false;
    *lease = (struct dhcp_lease){0};
    memcpy(&lease->address, message + AT_ADDRESS, sizeof lease->address);
    for (const uint8_t *option = message + AT_OPTIONS; end - option >= 2 && *option != END;) {
        if (*option != PAD && option[1] > end - option - 2)
            return false;
        if (*option != PAD)
            read_option(option[0], option + 2, option[1], lease);
        option += *option == PAD ? 1 : 2 + option[1];
    }
    lease->seconds = ntohl(lease->seconds);
    return lease->type;
}
