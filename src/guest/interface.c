#include "guest/interface.h"

#include "base/file.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <net/route.h>
#include <stdio.h>
#include <sys/ioctl.h>

static bool control(unsigned long request, void *argument)
{
    AUTO_FD int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return fd >= 0 && ioctl(fd, request, argument) == 0;
}

static bool change(const char *name, unsigned long request, struct ifreq setting)
{
    snprintf(setting.ifr_name, sizeof setting.ifr_name, "%s", name);
    return control(request, &setting);
}

static struct sockaddr address_of(const char *text)
{
    union {
        struct sockaddr_in in;
        struct sockaddr any;
    } address = {.in = {.sin_family = AF_INET}};
    inet_pton(AF_INET, text, &address.in.sin_addr);
    return address.any;
}

bool interface_raise(const char *name)
{
    return change(name, SIOCSIFFLAGS, (struct ifreq){.ifr_flags = IFF_UP});
}

bool interface_connect(const char *name, const char *address, const char *peer, int mtu)
{
    struct rtentry route = {
        .rt_dst = address_of(peer), .rt_flags = RTF_UP | RTF_HOST, .rt_dev = (char *)name};
    return change(name, SIOCSIFMTU, (struct ifreq){.ifr_mtu = mtu}) &&
           change(name, SIOCSIFADDR, (struct ifreq){.ifr_addr = address_of(address)}) &&
           change(name, SIOCSIFNETMASK,
                  (struct ifreq){.ifr_netmask = address_of("255.255.255.255")}) &&
           interface_raise(name) && control(SIOCADDRT, &route);
}

bool interface_route_all(const char *name, const char *router)
{
    struct rtentry route = {.rt_dst = address_of("0.0.0.0"),
                            .rt_genmask = address_of("0.0.0.0"),
                            .rt_gateway = address_of(router),
                            .rt_flags = RTF_UP | RTF_GATEWAY,
                            .rt_dev = (char *)name};
    return control(SIOCADDRT, &route);
}
