#include "broker/keeper/connector.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/text.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netinet/tcp.h>
#include <unistd.h>

enum { NEXT_ADDRESS_MS = 2500, LAST_ADDRESS_MS = 30000, LONGEST_ANSWER = 8192, IDLE_SECONDS = 60 };

struct connector {
    uv_loop_t *loop;
    dial_done_fn *done; /* NULL once cancelled */
    void *user;
    struct endpoint target;
    struct upstream_proxy proxy;
    bool may_be_private, may_be_fake, plain_http;
    enum address_kind kind; /* of `addresses`, where they had to be judged */
    uv_getaddrinfo_t lookup;
    bool looking, at_proxy;
    struct addrinfo *addresses, *next;
    int fd;
    uv_poll_t *watch;
    uv_timer_t *timer;
    struct buf answer; /* the proxy's */
};

static void hang_up(struct connector *call)
{
    loop_drop(call->watch);
    call->watch = NULL;
    file_close(&call->fd);
}

void connector_cancel(struct connector *call)
{
    call->done = NULL;
    if (call->looking) {
        uv_cancel((uv_req_t *)&call->lookup);
        return;
    }
    hang_up(call);
    loop_drop(call->timer);
    uv_freeaddrinfo(call->addresses);
    free(call->target.host);
    free(call->proxy.at.host);
    free(call->proxy.authorization);
    buf_free(&call->answer);
    free(call);
}

static void succeed(struct connector *call)
{
    loop_drop(call->watch);
    call->watch = NULL;
    call->done(call->user, &(struct dial_result){file_take(&call->fd),
                                                 .is_proxy = call->at_proxy && call->plain_http,
                                                 .proxy_authorization = call->proxy.authorization});
    connector_cancel(call);
}

static void fail(struct connector *call, const char *why, enum address_kind refused)
{
    AUTO_FREE char *problem = mem_printf("%s%s", call->at_proxy ? "the upstream proxy: " : "", why);
    call->done(call->user, &(struct dial_result){-1, problem, refused});
    connector_cancel(call);
}

/* A byte at a time, since what follows the answer is the tunnel's. */
static void on_proxy_answer(uv_poll_t *watch, int status UNUSED, int events UNUSED)
{
    struct connector *call = watch->data;
    struct buf *answer = &call->answer;
    ssize_t got = 1;
    while (answer->length < LONGEST_ANSWER && !text_ends(buf_text(answer), "\r\n\r\n") &&
           (got = read(call->fd, buf_reserve(answer, 1), 1)) > 0)
        buf_commit(answer, 1);
    if (got < 0 && errno == EAGAIN)
        return;
    const char *code = strchr(buf_text(answer), ' ');
    long number = code ? strtol(code, NULL, 10) : 0;
    AUTO_FREE char *why = mem_printf("it answered with status %ld", number);
    if (got > 0 && number / 100 == 2)
        succeed(call);
    else
        fail(call, number ? why : "it hung up", ADDRESS_PUBLIC);
}

static void try_next(struct connector *call, int cause);

static void on_timeout(uv_timer_t *timer)
{
    try_next(timer->data, ETIMEDOUT);
}

static void on_connected(uv_poll_t *watch, int status, int events UNUSED)
{
    struct connector *call = watch->data;
    int cause = 0;
    getsockopt(call->fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    if (cause || status < 0) {
        try_next(call, cause ? cause : ECONNRESET);
    } else if (!call->at_proxy || call->plain_http) {
        succeed(call);
    } else {
        AUTO_BUF struct buf request = {0};
        AUTO_FREE char *place = mem_printf("%s:%d", call->target.host, call->target.port);
        buf_printf(&request, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", place, place);
        if (call->proxy.authorization)
            buf_printf(&request, "Proxy-Authorization: %s\r\n", call->proxy.authorization);
        buf_add_text(&request, "\r\n");
        send(call->fd, request.data, request.length, MSG_NOSIGNAL);
        call->next = NULL;
        uv_timer_start(call->timer, on_timeout, LAST_ADDRESS_MS, 0);
        uv_poll_start(watch, UV_READABLE, on_proxy_answer);
    }
}

static void try_next(struct connector *call, int cause)
{
    for (hang_up(call); call->next; hang_up(call)) {
        const struct addrinfo *address = call->next;
        call->next = address->ai_next;
        if (call->kind == ADDRESS_FAKE && policy_address_kind(address->ai_addr) != ADDRESS_FAKE)
            continue;
        call->fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        if (call->fd < 0 || (connect(call->fd, address->ai_addr, address->ai_addrlen) < 0 &&
                             errno != EINPROGRESS)) {
            cause = errno;
            continue;
        }
        setsockopt(call->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        /* Keeps a router from dropping a stream that is silent for long. */
        setsockopt(call->fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
        setsockopt(call->fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){IDLE_SECONDS}, sizeof(int));
        call->watch = loop_watch(call->loop, call->fd, on_connected, call);
        uv_poll_start(call->watch, UV_WRITABLE, on_connected);
        uv_timer_start(call->timer, on_timeout, call->next ? NEXT_ADDRESS_MS : LAST_ADDRESS_MS, 0);
        return;
    }
    fail(call, strerror(cause), ADDRESS_PUBLIC);
}

static bool is_same_host(const struct sockaddr *a, const struct sockaddr *b)
{
    if (!b || a->sa_family != b->sa_family)
        return false;
    if (a->sa_family == AF_INET)
        return ((const struct sockaddr_in *)a)->sin_addr.s_addr ==
               ((const struct sockaddr_in *)b)->sin_addr.s_addr;
    return IN6_ARE_ADDR_EQUAL(&((const struct sockaddr_in6 *)a)->sin6_addr,
                              &((const struct sockaddr_in6 *)b)->sin6_addr);
}

/* A public address of this very machine would lead around its firewall. */
static enum address_kind judge(const struct addrinfo *addresses)
{
    struct ifaddrs *own = NULL;
    bool is_own = getifaddrs(&own) < 0;
    for (const struct addrinfo *address = addresses; address; address = address->ai_next)
        for (const struct ifaddrs *mine = own; mine; mine = mine->ifa_next)
            is_own |= is_same_host(address->ai_addr, mine->ifa_addr);
    freeifaddrs(own);
    return is_own ? ADDRESS_PRIVATE : policy_name_kind(addresses);
}

static void look_up(struct connector *call, const struct endpoint *endpoint);

/* We connect to the very addresses that we judged, so a second answer cannot differ. */
static void use_addresses(struct connector *call, struct addrinfo *addresses)
{
    uv_freeaddrinfo(call->addresses);
    call->addresses = call->next = addresses;
    call->kind = call->at_proxy || call->may_be_private ? ADDRESS_PUBLIC : judge(addresses);
    if (!call->done) {
        connector_cancel(call);
    } else if (call->kind == ADDRESS_PRIVATE ||
               (call->kind == ADDRESS_FAKE && !call->may_be_fake)) {
        fail(call, "its address is not public", call->kind);
    } else if (!call->at_proxy && call->proxy.at.host) {
        call->at_proxy = true; /* behind a proxy, outside names often do not resolve */
        look_up(call, &call->proxy.at);
    } else if (!addresses) {
        fail(call, "the name does not resolve", ADDRESS_PUBLIC);
    } else {
        try_next(call, EHOSTUNREACH);
    }
}

static void on_resolved(uv_getaddrinfo_t *lookup, int status UNUSED, struct addrinfo *addresses)
{
    struct connector *call = lookup->data;
    call->looking = false;
    use_addresses(call, addresses);
}

static void on_numeric(uv_timer_t *timer)
{
    struct connector *call = timer->data;
    struct addrinfo *addresses = call->addresses;
    call->addresses = NULL;
    use_addresses(call, addresses);
}

static void on_unresolvable(uv_timer_t *timer)
{
    fail(timer->data, "the name cannot be looked up", ADDRESS_PUBLIC);
}

static void look_up(struct connector *call, const struct endpoint *endpoint)
{
    AUTO_FREE char *port = mem_printf("%d", endpoint->port);
    struct addrinfo hints = {AI_NUMERICHOST, .ai_socktype = SOCK_STREAM}, *numeric;
    if (getaddrinfo(endpoint->host, port, &hints, &numeric) == 0) { /* which needs no thread */
        uv_freeaddrinfo(call->addresses);
        call->addresses = numeric;
        uv_timer_start(call->timer, on_numeric, 0, 0);
        return;
    }
    call->lookup.data = call;
    call->looking = uv_getaddrinfo(call->loop, &call->lookup, on_resolved, endpoint->host, port,
                                   &(struct addrinfo){.ai_socktype = SOCK_STREAM}) == 0;
    if (!call->looking)
        uv_timer_start(call->timer, on_unresolvable, 0, 0);
}

struct connector *connector_start(uv_loop_t *loop, const struct broker_settings *settings,
                                  const struct connector_request *request, dial_done_fn *done,
                                  void *user)
{
    struct connector *call = mem_alloc(sizeof *call);
    *call = (struct connector){loop, done, user, .plain_http = request->plain_http, .fd = -1};
    call->timer = loop_timer(loop, call);
    bool redirected = settings_redirect(settings, request->host, request->port, &call->target);
    const struct upstream_proxy *proxy =
        redirected ? NULL : settings_proxy(settings, request->host, request->plain_http);
    if (!redirected)
        call->target.host = mem_strdup(request->host);
    if (proxy)
        call->proxy = (struct upstream_proxy){{mem_strdup(proxy->at.host), proxy->at.port},
                                              mem_strdup(proxy->authorization)};
    call->may_be_private = redirected || request->may_be_private ||
                           rules_cover(&settings->private_hosts, request->host, request->port);
    call->may_be_fake = settings->fake_ip;
    look_up(call, &call->target);
    return call;
}
