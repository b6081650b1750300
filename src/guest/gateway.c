#include "guest/gateway.h"

#include "base/file.h"
#include "base/tcp.h"
#include "guest/capture.h"
#include "guest/dns.h"
#include "guest/provision.h"
#include "guest/vm.h"
#include "link/protocol.h"
#include "link/pump.h"

#include <arpa/inet.h>
#include <linux/netfilter_ipv4.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>

enum { BATCH = 32, DNS_PORT = 53, ENOUGH_FILES = 8192 };

struct relay {
    struct pump pump;
    struct side {
        struct relay *relay;
        int watched;
    } sides[2];
    bool over;
};

struct gateway {
    int events, listener, resolver, rules;
    bool passes;
    uint32_t last_stream;
    struct waiting {
        uint32_t stream;
        int fd;
    } *waiting;
    size_t waiting_count;
    struct pump_pool pool;
    struct dns_table table;
};

static bool listen_at(struct gateway *gateway, int *fd, int type, int port)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(DNS_SERVER)}};
    *fd = socket(AF_INET, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    return *fd >= 0 && bind(*fd, (struct sockaddr *)&address, sizeof address) == 0 &&
           (type == SOCK_DGRAM || listen(*fd, SOMAXCONN) == 0) &&
           epoll_ctl(gateway->events, EPOLL_CTL_ADD, *fd, &(struct epoll_event){EPOLLIN, {fd}}) ==
               0;
}

struct gateway *gateway_new(bool everything, struct error *error)
{
    vm_prepare_capture();
    int rules = capture_start(everything, error);
    if (rules < 0)
        return NULL;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < ENOUGH_FILES)
        setrlimit(RLIMIT_NOFILE,
                  &(struct rlimit){MIN(files.rlim_max, ENOUGH_FILES), files.rlim_max});
    struct gateway *gateway = mem_alloc(sizeof *gateway);
    gateway->rules = rules;
    gateway->resolver = -1;
    gateway->events = epoll_create1(EPOLL_CLOEXEC);
    if (listen_at(gateway, &gateway->listener, SOCK_STREAM, CAPTURE_PORT) &&
        (!everything || listen_at(gateway, &gateway->resolver, SOCK_DGRAM, DNS_PORT))) {
        if (everything)
            provision_file("/etc/resolv.conf", "nameserver " DNS_SERVER_TEXT "\n");
        return gateway;
    }
    error_errno(error, "cannot listen at " DNS_SERVER_TEXT);
    file_close(&gateway->events);
    file_close(&gateway->listener);
    file_close(&gateway->resolver);
    file_close(&gateway->rules);
    free(gateway);
    return NULL;
}

void gateway_configure(struct gateway *gateway, const struct frame *egress, bool passes)
{
    gateway->passes = passes;
    AUTO_BUF struct buf lines = {0};
    for (const char *name = NULL; (name = frame_field(egress, "host", name));)
        buf_printf(&lines, "%s %s " GATEWAY_HOSTS_MARK "\n",
                   inet_ntoa((struct in_addr){htonl(dns_address(&gateway->table, name))}), name);
    if (lines.length)
        provision_hosts(GATEWAY_HOSTS_MARK, lines.data);
}

int gateway_fd(const struct gateway *gateway)
{
    return gateway ? gateway->events : -1;
}

void gateway_reset(int client)
{
    tcp_abort(client);
    file_close(&client);
}

static void answer_query(struct gateway *gateway)
{
    uint8_t query[1500];
    struct sockaddr_in sender;
    socklen_t size = sizeof sender;
    ssize_t got =
        recvfrom(gateway->resolver, query, sizeof query, 0, (struct sockaddr *)&sender, &size);
    AUTO_BUF struct buf reply = {0};
    if (got > 0 && dns_answer(&gateway->table, query, got, &reply))
        sendto(gateway->resolver, reply.data, reply.length, 0, (struct sockaddr *)&sender, size);
}

static void accept_client(struct gateway *gateway, struct buf *out)
{
    int fd = tcp_accept(gateway->listener, SOCK_NONBLOCK);
    struct sockaddr_in target;
    if (fd < 0 || !out ||
        getsockopt(fd, SOL_IP, SO_ORIGINAL_DST, &target, &(socklen_t){sizeof target}) < 0) {
        gateway_reset(fd);
        return;
    }
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    const char *name = dns_name(&gateway->table, ntohl(target.sin_addr.s_addr));
    AUTO_BUF struct buf fields = {0};
    frame_add_field(&fields, "host", name ? name : inet_ntoa(target.sin_addr));
    buf_printf(&fields, "port=%d%c", ntohs(target.sin_port), '\0');
    frame_add_field(&fields, "pass", gateway->passes ? "1" : NULL);
    gateway->last_stream += gateway->last_stream == UINT32_MAX - 1 ? 4 : 2;
    frame_add(out, gateway->last_stream, LINK_CONNECT, fields.data, fields.length);
    ARRAY_PUSH(gateway->waiting, gateway->waiting_count) =
        (struct waiting){gateway->last_stream, fd};
}

int gateway_claim(struct gateway *gateway, uint32_t stream)
{
    for (size_t i = 0; gateway && i < gateway->waiting_count; i++) {
        struct waiting waiting = gateway->waiting[i];
        if (waiting.stream == stream) {
            ARRAY_REMOVE(gateway->waiting, gateway->waiting_count, i);
            return waiting.fd;
        }
    }
    return -1;
}

void gateway_unlinked(struct gateway *gateway)
{
    while (gateway && gateway->waiting_count)
        gateway_reset(gateway->waiting[--gateway->waiting_count].fd);
}

/* An idle socket leaves the epoll set, which would keep reporting its hang-up. */
static void watch(struct gateway *gateway, struct relay *relay)
{
    for (int i = 0; i < 2; i++) {
        struct side *side = &relay->sides[i];
        int wanted = relay->over ? 0 : pump_wants(&relay->pump, i);
        int change = !wanted ? EPOLL_CTL_DEL : side->watched ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
        if (wanted != side->watched)
            epoll_ctl(gateway->events, change, relay->pump.fds[i],
                      &(struct epoll_event){wanted, {side}});
        *side = (struct side){relay, wanted};
    }
}

void gateway_join(struct gateway *gateway, int client, int host)
{
    struct relay *relay = mem_alloc(sizeof *relay);
    relay->pump = (struct pump){&gateway->pool, {client, host}};
    watch(gateway, relay);
}

void gateway_work(struct gateway *gateway, struct buf *out)
{
    struct epoll_event events[BATCH];
    struct relay *ended[BATCH];
    size_t ended_count = 0;
    int count = epoll_wait(gateway->events, events, BATCH, 0);
    for (int i = 0; i < count; i++) {
        struct side *side = events[i].data.ptr;
        if (events[i].data.ptr == &gateway->listener) {
            accept_client(gateway, out);
        } else if (events[i].data.ptr == &gateway->resolver) {
            answer_query(gateway);
        } else if (!side->relay->over) {
            struct relay *relay = side->relay;
            int ready =
                events[i].events & (EPOLLERR | EPOLLHUP) ? POLLIN | POLLOUT : (int)events[i].events;
            relay->over = !pump_work(&relay->pump, side - relay->sides, ready);
            watch(gateway, relay);
            if (relay->over)
                ended[ended_count++] = relay;
        }
    }
    while (ended_count) {
        pump_close(&ended[--ended_count]->pump);
        free(ended[ended_count]);
    }
}
