#include "guest/dhcp_client.h"

#include "base/file.h"
#include "guest/dhcp.h"
#include "guest/interface.h"
#include "guest/provision.h"

#include <arpa/inet.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <netpacket/packet.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_WAIT_MS = 250, LAST_WAIT_MS = 16000, LEAST_SECONDS = 60, MOST_SECONDS = 86400 };

struct device {
    struct ifreq name;
    struct dhcp_client client;
    int sender; /* UDP, which the kernel will broadcast from a device with no address */
};

static bool find_device(struct device *device)
{
    struct if_nameindex *all = if_nameindex();
    for (const struct if_nameindex *one = all; one && one->if_index && !*device->name.ifr_name;
         one++)
        if (strncmp(one->if_name, "eth", 3) == 0 || strncmp(one->if_name, "en", 2) == 0)
            snprintf(device->name.ifr_name, IFNAMSIZ, "%s", one->if_name);
    if (all)
        if_freenameindex(all);
    struct ifreq request = device->name;
    struct sockaddr_in own = {AF_INET, htons(DHCP_CLIENT_PORT)};
    int fd = device->sender = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool ok = ioctl(fd, SIOCGIFHWADDR, &request) == 0 && interface_raise(request.ifr_name) &&
              setsockopt(fd, SOL_SOCKET, SO_BROADCAST, &(int){1}, sizeof(int)) == 0 &&
              setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, request.ifr_name, IFNAMSIZ) == 0 &&
              bind(fd, (struct sockaddr *)&own, sizeof own) == 0;
    memcpy(device->client.hardware, request.ifr_hwaddr.sa_data, sizeof device->client.hardware);
    return ok;
}

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Listens below IP, which would drop an answer to an address that the device does not have yet. */
static bool ask(const struct device *device, enum dhcp_type type, struct dhcp_lease *lease, int ms)
{
    AUTO_FD int receiver = socket(AF_PACKET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct sockaddr_ll own = {AF_PACKET, htons(ETH_P_IP),
                              (int)if_nametoindex(device->name.ifr_name)};
    struct sockaddr_in everyone = {AF_INET, htons(DHCP_SERVER_PORT), {INADDR_BROADCAST}};
    AUTO_BUF struct buf message = {0};
    dhcp_compose(&device->client, type, lease, &message);
    if (bind(receiver, (struct sockaddr *)&own, sizeof own) == 0)
        sendto(device->sender, message.data, message.length, 0, (struct sockaddr *)&everyone,
               sizeof everyone);
    for (long end = now_ms() + ms, left; (left = end - now_ms()) > 0;) {
        uint8_t packet[2048];
        struct dhcp_lease answer;
        ssize_t got = poll(&(struct pollfd){receiver, POLLIN}, 1, (int)left) > 0
                          ? recv(receiver, packet, sizeof packet, MSG_DONTWAIT)
                          : 0;
        if (got > 0 && dhcp_parse(&device->client, packet, got, &answer) &&
            answer.type == (type == DHCP_DISCOVER ? DHCP_OFFER : DHCP_ACK)) {
            *lease = answer;
            return true;
        }
    }
    return false;
}

static bool set_address(const struct device *device, unsigned long what, uint32_t address)
{
    struct ifreq request = device->name;
    memcpy(&request.ifr_addr, &(struct sockaddr_in){AF_INET, 0, {address}},
           sizeof request.ifr_addr);
    return ioctl(device->sender, what, &request) == 0;
}

static void apply_lease(const struct device *device, const struct dhcp_lease *lease)
{
    struct ifreq request = device->name;
    request.ifr_mtu = lease->mtu;
    if (lease->mtu)
        ioctl(device->sender, SIOCSIFMTU, &request);
    if (set_address(device, SIOCSIFADDR, lease->address) &&
        set_address(device, SIOCSIFNETMASK, lease->mask) && lease->router)
        interface_route_all(request.ifr_name, inet_ntoa((struct in_addr){lease->router}));
    AUTO_BUF struct buf settings = {0};
    for (size_t i = 0; i < DHCP_MOST_RESOLVERS && lease->resolvers[i]; i++)
        buf_printf(&settings, "nameserver %s\n", inet_ntoa((struct in_addr){lease->resolvers[i]}));
    provision_file("/etc/resolv.conf", buf_text(&settings));
}

int dhcp_client_run(int leased)
{
    struct device device = {0};
    if (!find_device(&device))
        return 1;
    struct dhcp_lease held = {0};
    for (int ms = FIRST_WAIT_MS;; ms = MIN(2 * ms, LAST_WAIT_MS)) {
        struct dhcp_lease lease = held;
        if (getrandom(&device.client.transaction, sizeof device.client.transaction, 0) < 0 ||
            !ask(&device, DHCP_DISCOVER, &lease, ms) || !ask(&device, DHCP_REQUEST, &lease, ms))
            continue;
        if (lease.address != held.address)
            apply_lease(&device, &lease);
        held = lease;
        file_close(&leased);
        sleep(CLAMP(lease.seconds, LEAST_SECONDS, MOST_SECONDS) / 2);
        ms = FIRST_WAIT_MS;
    }
}
