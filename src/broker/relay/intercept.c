#include "broker/relay/intercept.h"

#include "broker/http/socket_peer.h"
#include "broker/relay/session.h"
#include "broker/relay/upstream.h"

static void on_stream(void *user, struct peer *stream)
{
    struct flow *flow = user;
    if (flow->refusal.status)
        h2_wind_down(flow->h2);
    session_start(flow, stream, &(struct buf){0});
}

static void on_h2_end(void *user)
{
    flow_close(user);
}

static void on_first_data(void *user, const char *bytes, size_t length)
{
    static const struct h2_events events = {on_stream, on_h2_end};
    struct flow *flow = user;
    buf_add(&flow->opening, bytes, length);
    size_t known = MIN(flow->opening.length, strlen(GREETING_H2_START));
    bool is_h2 = memcmp(flow->opening.data, GREETING_H2_START, known) == 0;
    if (is_h2 && known < strlen(GREETING_H2_START))
        return;
    AUTO_BUF struct buf opening = flow->opening;
    struct peer *guest = flow->guest;
    flow->opening = (struct buf){0};
    flow->guest = NULL;
    if (!is_h2) {
        session_start(flow, guest, &opening);
        return;
    }
    flow->h2 =
        h2_new(guest, &(struct h2_options){&flow->branch->broker->loop, &flow->branch->h2_quota,
                                           flow->secure, &events, flow});
    h2_feed(flow->h2, opening.data, opening.length);
}

static void on_early_end(void *user, const char *fault)
{
    struct flow *flow = user;
    if (fault && !flow->refusal.status)
        refusal_set(&flow->refusal, 502, "failed", NULL,
                    "the client may not trust the broker's certificate: %s", fault);
    flow_close(flow);
}

static void on_handshake(void *user UNUSED)
{
}

/*
 * We must choose before we may call the server. Where that has turned out to lack HTTP/2, or where
 * the answer is a refusal, whose status line tells the reason, a client that can is kept to HTTP/1.
 */
static const char *protocols_for(const struct flow *flow)
{
    return flow->refusal.status || upstream_lacks_h2(flow) ? "\x08http/1.1\x02h2"
                                                           : "\x02h2\x08http/1.1";
}

void intercept_start(struct flow *flow, int fd, SSL *ssl, const struct buf *opening)
{
    static const struct peer_events events = {on_first_data, on_early_end, on_handshake};
    if (ssl)
        SSL_set_app_data(ssl, protocols_for(flow));
    flow->secure = ssl;
    flow->upstream = upstream_new(flow);
    flow->guest = socket_peer_new(&flow->branch->broker->loop, fd, ssl, &events, flow);
    socket_peer_feed(flow->guest, opening->data, opening->length);
}

/* Backwards, since a session may end. One in HTTP/1 takes the flow with it. */
void intercept_review(struct flow *flow)
{
    for (size_t i = flow->session_count; i-- > 0;)
        session_review(flow->sessions[i]);
}

void intercept_decide(struct broker_branch *branch, const char *id, bool approved)
{
    for (size_t i = 0; i < branch->flow_count; i++)
        for (size_t k = 0; k < branch->flows[i]->session_count; k++)
            if (session_decide(branch->flows[i]->sessions[k], id, approved))
                return;
}

void intercept_end(struct flow *flow)
{
    while (flow->session_count)
        session_end(flow->sessions[0]);
    free(flow->sessions);
    peer_close(flow->guest, PEER_FINISH);
    h2_release(flow->h2);
    upstream_free(flow->upstream);
}
