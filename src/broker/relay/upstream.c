#include "broker/relay/upstream.h"

#include "base/loop.h"
#include "base/text.h"
#include "broker/http/socket_peer.h"

enum { MOST_IDLE = 8 };

/* A connection that someone waits for, or with no `done` one that lies idle. */
struct call {
    struct upstream *upstream;
    upstream_done_fn *done;
    void *user;
    struct dial *dial;
    struct peer *peer;
    struct refusal refusal;
};

struct upstream {
    struct flow *flow;
    struct h2 *h2;
    bool shared; /* as far as we know, one connection will do for all calls */
    struct call **calls;
    size_t call_count;
    uv_timer_t *timer;
    struct upstream_proxy proxy;
    bool via_proxy;
};

static uint64_t *memory_of(const struct flow *flow, uint64_t *mark)
{
    *mark = text_hash(flow->host, strlen(flow->host)) + flow->port;
    return &flow->branch->without_h2[*mark % COUNT(flow->branch->without_h2)];
}

bool upstream_lacks_h2(const struct flow *flow)
{
    uint64_t mark;
    const uint64_t *memory = memory_of(flow, &mark);
    return *memory == mark;
}

static void drop(struct call *call)
{
    ARRAY_REMOVE_VALUE(call->upstream->calls, call->upstream->call_count, call);
    dial_cancel(call->dial);
    peer_close(call->peer, PEER_DROP);
    refusal_free(&call->refusal);
    free(call);
}

static void attend(uv_timer_t *timer);

/* The callback may free all, so it comes last, and the other calls have their turn later. */
static void answer(struct call *call, struct peer *server)
{
    struct call answered = *call;
    call->refusal = (struct refusal){0};
    if (call->upstream->call_count > 1)
        loop_soon(call->upstream->timer, attend, 0);
    drop(call);
    answered.done(answered.user, server, server ? NULL : &answered.refusal);
    refusal_free(&answered.refusal);
}

static bool is_waiting(const struct call *call)
{
    return call->done && !call->dial && !call->peer;
}

static void fail(struct call *call)
{
    for (size_t i = 0; i < call->upstream->call_count; i++)
        if (call->upstream->calls[i] != call && is_waiting(call->upstream->calls[i]))
            refusal_copy(&call->upstream->calls[i]->refusal, &call->refusal);
    answer(call, NULL);
}

static void connected(struct call *call)
{
    struct upstream *upstream = call->upstream;
    struct flow *flow = upstream->flow;
    struct peer *server = call->peer;
    call->peer = NULL;
    upstream->shared = flow->h2 && (!flow->secure || socket_peer_chose_h2(server));
    if (flow->h2) {
        uint64_t mark, *memory = memory_of(flow, &mark);
        *memory = upstream->shared ? 0 : mark;
    }
    if (upstream->shared) {
        h2_release(upstream->h2);
        upstream->h2 = h2_new(server, &(struct h2_options){&flow->branch->broker->loop,
                                                           &flow->branch->h2_quota, flow->secure});
        server = h2_open(upstream->h2);
    }
    answer(call, server);
}

static void on_unasked_data(void *user, const char *bytes UNUSED, size_t length UNUSED)
{
    drop(user);
}

static void on_end(void *user, const char *fault)
{
    struct call *call = user;
    if (!call->done) {
        drop(call);
        return;
    }
    refusal_by_hang_up(&call->refusal, call->upstream->flow->host, fault);
    fail(call);
}

static void on_drained(void *user)
{
    if (((struct call *)user)->done)
        connected(user);
}

static const struct peer_events call_events = {on_unasked_data, on_end, on_drained};

static void on_dialled(void *user, const struct dial_result *result)
{
    static const unsigned char protocols[] = "\x02h2\x08http/1.1";
    struct call *call = user;
    struct upstream *upstream = call->upstream;
    struct flow *flow = upstream->flow;
    struct broker *broker = flow->branch->broker;
    call->dial = NULL;
    if (result->fd < 0) {
        refusal_by_dial(&call->refusal, flow->host, flow->port, result);
        fail(call);
        return;
    }
    SSL *ssl = flow->secure ? broker_connect_tls(broker, flow->host) : NULL;
    if (ssl && flow->h2)
        SSL_set_alpn_protos(ssl, protocols, sizeof protocols - 1);
    call->peer = socket_peer_new(&broker->loop, result->fd, ssl, &call_events, call);
    upstream->via_proxy = result->is_proxy;
    mem_replace(&upstream->proxy.authorization, result->proxy_authorization);
    if (!flow->secure) {
        connected(call);
    } else if (!ssl) {
        refusal_set(&call->refusal, 502, "failed", NULL, "cannot start TLS");
        fail(call);
    }
}

static void dial_for_waiting(struct upstream *upstream)
{
    struct flow *flow = upstream->flow;
    bool under_way = false;
    for (size_t i = 0; i < upstream->call_count; i++)
        under_way |= upstream->calls[i]->done && !is_waiting(upstream->calls[i]);
    for (size_t i = 0; i < upstream->call_count && !(under_way && upstream->shared); i++) {
        struct call *call = upstream->calls[i];
        if (is_waiting(call) && !call->refusal.status) {
            call->dial = flow_dial(flow, !flow->secure && !flow->h2, on_dialled, call);
            under_way = true;
        }
    }
}

static void attend(uv_timer_t *timer)
{
    struct upstream *upstream = timer->data;
    for (size_t i = 0; i < upstream->call_count; i++) {
        struct call *call = upstream->calls[i];
        if (!is_waiting(call))
            continue;
        struct peer *stream = call->refusal.status ? NULL : h2_open(upstream->h2);
        if (stream || call->refusal.status) {
            answer(call, stream);
            return;
        }
    }
    dial_for_waiting(upstream);
}

static struct call *add_call(struct upstream *upstream, upstream_done_fn *done, void *user)
{
    struct call *call = mem_alloc(sizeof *call);
    *call = (struct call){upstream, done, user};
    return ARRAY_PUSH(upstream->calls, upstream->call_count) = call;
}

void upstream_connect(struct upstream *upstream, upstream_done_fn *done, void *user)
{
    add_call(upstream, done, user);
    dial_for_waiting(upstream);
}

void upstream_cancel(struct upstream *upstream, const void *user)
{
    for (size_t i = upstream->call_count; i-- > 0;)
        if (upstream->calls[i]->user == user) {
            drop(upstream->calls[i]);
            loop_soon(upstream->timer, attend, 0);
        }
}

struct peer *upstream_take_idle(struct upstream *upstream)
{
    for (size_t i = upstream->call_count; i-- > 0;) {
        struct call *call = upstream->calls[i];
        struct peer *server = call->peer;
        if (!call->done) {
            call->peer = NULL;
            drop(call);
            return server;
        }
    }
    return h2_open(upstream->h2);
}

void upstream_keep(struct upstream *upstream, struct peer *server)
{
    size_t idle = 0;
    for (size_t i = 0; i < upstream->call_count; i++)
        idle += !upstream->calls[i]->done;
    if (idle >= MOST_IDLE) {
        peer_close(server, PEER_FINISH);
        return;
    }
    struct call *call = add_call(upstream, NULL, NULL);
    call->peer = server;
    server->events = &call_events;
    server->user = call;
    peer_pause(server, false);
}

const struct upstream_proxy *upstream_proxy(const struct upstream *upstream)
{
    return upstream->via_proxy ? &upstream->proxy : NULL;
}

struct upstream *upstream_new(struct flow *flow)
{
    struct upstream *upstream = mem_alloc(sizeof *upstream);
    *upstream = (struct upstream){flow, .shared = true,
                                  .timer = loop_timer(&flow->branch->broker->loop, upstream)};
    return upstream;
}

void upstream_free(struct upstream *upstream)
{
    if (!upstream)
        return;
    while (upstream->call_count)
        drop(upstream->calls[0]);
    h2_release(upstream->h2);
    loop_drop(upstream->timer);
    free(upstream->proxy.authorization);
    free(upstream->calls);
    free(upstream);
}
