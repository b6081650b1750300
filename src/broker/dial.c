#include "broker/dial.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/text.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netinet/tcp.h>
#include <unistd.h>

enum { NEXT_ADDRESS_MS = 2500, LAST_ADDRESS_MS = 30000, LONGEST_ANSWER = 8192, IDLE_SECONDS = 60 };

struct dial {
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

static void hang_up(struct dial *dial)
{
    loop_drop(dial->watch);
    dial->watch = NULL;
    file_close(&dial->fd);
}

void dial_cancel(struct dial *dial)
{
    if (!dial)
        return;
    dial->done = NULL;
    if (dial->looking) {
        uv_cancel((uv_req_t *)&dial->lookup);
        return;
    }
    hang_up(dial);
    loop_drop(dial->timer);
    uv_freeaddrinfo(dial->addresses);
    free(dial->target.host);
    free(dial->proxy.at.host);
    free(dial->proxy.authorization);
    buf_free(&dial->answer);
    free(dial);
}

static void succeed(struct dial *dial)
{
    loop_drop(dial->watch);
    dial->watch = NULL;
    dial->done(dial->user, &(struct dial_result){file_take(&dial->fd),
                                                 .is_proxy = dial->at_proxy && dial->plain_http,
                                                 .proxy_authorization = dial->proxy.authorization});
    dial_cancel(dial);
}

static void fail(struct dial *dial, const char *why, enum address_kind refused)
{
    AUTO_FREE char *problem = mem_printf("%s%s", dial->at_proxy ? "the upstream proxy: " : "", why);
    dial->done(dial->user, &(struct dial_result){-1, problem, refused});
    dial_cancel(dial);
}

/* A byte at a time, since what follows the answer is the tunnel's. */
static void on_proxy_answer(uv_poll_t *watch, int status UNUSED, int events UNUSED)
{
    struct dial *dial = watch->data;
    struct buf *answer = &dial->answer;
    ssize_t got = 1;
    while (answer->length < LONGEST_ANSWER && !text_ends(buf_text(answer), "\r\n\r\n") &&
           (got = read(dial->fd, buf_reserve(answer, 1), 1)) > 0)
        buf_commit(answer, 1);
    if (got < 0 && errno == EAGAIN)
        return;
    const char *code = strchr(buf_text(answer), ' ');
    long number = code ? strtol(code, NULL, 10) : 0;
    AUTO_FREE char *why = mem_printf("it answered with status %ld", number);
    if (got > 0 && number / 100 == 2)
        succeed(dial);
    else
        fail(dial, number ? why : "it hung up", ADDRESS_PUBLIC);
}

static void try_next(struct dial *dial, int cause);

static void on_timeout(uv_timer_t *timer)
{
    try_next(timer->data, ETIMEDOUT);
}

static void on_connected(uv_poll_t *watch, int status, int events UNUSED)
{
    struct dial *dial = watch->data;
    int cause = 0;
    getsockopt(dial->fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    if (cause || status < 0) {
        try_next(dial, cause ? cause : ECONNRESET);
    } else if (!dial->at_proxy || dial->plain_http) {
        succeed(dial);
    } else {
        AUTO_BUF struct buf request = {0};
        AUTO_FREE char *place = mem_printf("%s:%d", dial->target.host, dial->target.port);
        buf_printf(&request, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", place, place);
        if (dial->proxy.authorization)
            buf_printf(&request, "Proxy-Authorization: %s\r\n", dial->proxy.authorization);
        buf_add_text(&request, "\r\n");
        send(dial->fd, request.data, request.length, MSG_NOSIGNAL);
        dial->next = NULL;
        uv_timer_start(dial->timer, on_timeout, LAST_ADDRESS_MS, 0);
        uv_poll_start(watch, UV_READABLE, on_proxy_answer);
    }
}

static void try_next(struct dial *dial, int cause)
{
    for (hang_up(dial); dial->next; hang_up(dial)) {
        const struct addrinfo *address = dial->next;
        dial->next = address->ai_next;
        if (dial->kind == ADDRESS_FAKE && policy_address_kind(address->ai_addr) != ADDRESS_FAKE)
            continue;
        dial->fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        if (dial->fd < 0 || (connect(dial->fd, address->ai_addr, address->ai_addrlen) < 0 &&
                             errno != EINPROGRESS)) {
            cause = errno;
            continue;
        }
        setsockopt(dial->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        /* Keeps a router from dropping a stream that is silent for long. */
        setsockopt(dial->fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
        setsockopt(dial->fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){IDLE_SECONDS}, sizeof(int));
        dial->watch = loop_watch(dial->loop, dial->fd, on_connected, dial);
        uv_poll_start(dial->watch, UV_WRITABLE, on_connected);
        uv_timer_start(dial->timer, on_timeout, dial->next ? NEXT_ADDRESS_MS : LAST_ADDRESS_MS, 0);
        return;
    }
    fail(dial, strerror(cause), ADDRESS_PUBLIC);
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

static void look_up(struct dial *dial, const struct endpoint *endpoint);

/* We connect to the very addresses that we judged, so a second answer cannot differ. */
static void on_resolved(uv_getaddrinfo_t *lookup, int status, struct addrinfo *addresses)
{
    struct dial *dial = lookup->data;
    dial->looking = false;
    uv_freeaddrinfo(dial->addresses);
    dial->addresses = dial->next = addresses;
    dial->kind = dial->at_proxy || dial->may_be_private ? ADDRESS_PUBLIC : judge(addresses);
    if (!dial->done) {
        dial_cancel(dial);
    } else if (dial->kind == ADDRESS_PRIVATE ||
               (dial->kind == ADDRESS_FAKE && !dial->may_be_fake)) {
        fail(dial, "its address is not public", dial->kind);
    } else if (!dial->at_proxy && dial->proxy.at.host) {
        dial->at_proxy = true; /* behind a proxy, outside names often do not resolve */
        look_up(dial, &dial->proxy.at);
    } else if (status < 0) {
        fail(dial, "the name does not resolve", ADDRESS_PUBLIC);
    } else {
        try_next(dial, EHOSTUNREACH);
    }
}

static void on_unresolvable(uv_timer_t *timer)
{
    fail(timer->data, "the name cannot be looked up", ADDRESS_PUBLIC);
}

static void look_up(struct dial *dial, const struct endpoint *endpoint)
{
    AUTO_FREE char *port = mem_printf("%d", endpoint->port);
    dial->lookup.data = dial;
    dial->looking = uv_getaddrinfo(dial->loop, &dial->lookup, on_resolved, endpoint->host, port,
                                   &(struct addrinfo){.ai_socktype = SOCK_STREAM}) == 0;
    if (!dial->looking)
        uv_timer_start(dial->timer, on_unresolvable, 0, 0);
}

struct dial *dial_start(uv_loop_t *loop, const struct broker_settings *settings,
                        const struct dial_request *request, dial_done_fn *done, void *user)
{
    struct dial *dial = mem_alloc(sizeof *dial);
    *dial = (struct dial){loop, done, user, .plain_http = request->plain_http, .fd = -1};
    dial->timer = loop_timer(loop, dial);
    bool redirected = settings_redirect(settings, request->host, request->port, &dial->target);
    const struct upstream_proxy *proxy =
        redirected ? NULL : settings_proxy(settings, request->host, request->plain_http);
    if (!redirected)
        dial->target.host = mem_strdup(request->host);
    if (proxy)
        dial->proxy = (struct upstream_proxy){{mem_strdup(proxy->at.host), proxy->at.port},
                                              mem_strdup(proxy->authorization)};
    dial->may_be_private = redirected || request->may_be_private ||
                           rules_cover(&settings->private_hosts, request->host, request->port);
    dial->may_be_fake = settings->fake_ip;
    look_up(dial, &dial->target);
    return dial;
}
