#include "broker/relay/session.h"

#include "base/loop.h"
#include "base/text.h"
#include "broker/http/git_push.h"
#include "broker/relay/meter.h"
#include "broker/relay/parking.h"
#include "broker/relay/session_state.h"
#include "broker/relay/upstream.h"

enum { REPLAY_LIMIT = 2 << 20, LINGER_MS = 5000, LONG_LIVED_MS = 1000, HALF_CLOSED_MS = 60000 };

static void set_in_flight(struct http_session *session, bool in_flight)
{
    session->flow->branch->requests += in_flight - session->in_flight;
    session->in_flight = in_flight;
    broker_report_soon(session->flow->branch);
}

void session_finish_log(struct http_session *session, const char *remark)
{
    exchange_log(&session->exchange, session->flow, remark);
    meter_charge(session->flow->branch, &session->exchange, scan_take_tokens(&session->scan));
    set_in_flight(session, false);
    uv_timer_stop(session->timer);
    buf_free(&session->replay);
}

void session_drop_server(struct http_session *session)
{
    peer_close(session->server, PEER_DROP);
    if (session->connecting)
        upstream_cancel(session->flow->upstream, session);
    session->server = NULL;
    session->connecting = false;
    session->reused = false;
}

static void on_ended(uv_timer_t *timer)
{
    struct http_session *session = timer->data;
    loop_drop(timer);
    exchange_free(&session->exchange);
    scan_free(&session->scan);
    buf_free(&session->in);
    buf_free(&session->answer);
    buf_free(&session->replay);
    free(session);
}

void session_end(struct http_session *session)
{
    if (session->stage == STAGE_PARKED || session->stage == STAGE_PEEKING)
        refusal_set(&session->exchange.refusal, 403, "denied", NULL,
                    "the client gave up while the request waited for approval");
    parking_end(&session->exchange, session->flow, "withdrawn");
    if (session->in_flight)
        session_finish_log(session, session->stage == STAGE_UPGRADED ? NULL : "cut short");
    session_drop_server(session);
    peer_close(session->guest, PEER_FINISH);
    ARRAY_REMOVE_VALUE(session->flow->sessions, session->flow->session_count, session);
    session->flow = NULL;
    uv_timer_start(session->timer, on_ended, 0, 0);
}

void session_hang_up(struct http_session *session)
{
    if (session->flow->h2)
        session_end(session);
    else
        flow_close(session->flow);
}

static void on_timeout(uv_timer_t *timer)
{
    session_hang_up(timer->data);
}

void session_await_response(struct http_session *session)
{
    uv_timer_start(session->timer, on_timeout, HALF_CLOSED_MS, 0);
}

void session_linger(struct http_session *session)
{
    session_drop_server(session);
    session->stage = STAGE_LINGERING;
    peer_pause(session->guest, false);
    if (session->exchange.request.complete || session->guest_ended)
        session_hang_up(session);
    else
        uv_timer_start(session->timer, on_timeout, LINGER_MS, 0);
}

static void send_answer(struct http_session *session)
{
    peer_write(session->guest, session->answer.data, session->answer.length);
    buf_free(&session->answer);
}

/* Answers with the exchange's refusal, if it is not too late for that. */
void session_refuse(struct http_session *session)
{
    struct exchange *exchange = &session->exchange;
    AUTO_GIT_PUSH struct git_push push = git_push_read(&exchange->request);
    if (!exchange->answered)
        refusal_add_response(&exchange->refusal, &exchange->request, &session->answer);
    /* Answered sooner, git would send the rest of its pack as a new request. */
    if (!push.takes_report || exchange->request.complete || exchange->request.fault)
        send_answer(session);
    session_finish_log(session, NULL);
    if (exchange->answered || exchange->request.fault)
        session_hang_up(session);
    else
        session_linger(session);
}

static void on_long_lived(uv_timer_t *timer)
{
    struct http_session *session = timer->data;
    exchange_log(&session->exchange, session->flow, "still open");
}

static void take_server(struct http_session *session, struct peer *server)
{
    session->server = server;
    if (server) {
        server->events = &session_server_events;
        server->user = session;
    }
}

static void on_connected(void *user, struct peer *server, const struct refusal *refusal)
{
    struct http_session *session = user;
    session->connecting = false;
    take_server(session, server);
    if (refusal)
        refusal_copy(&session->exchange.refusal, refusal);
    session_dispatch(session);
    session_advance(session);
}

/* Runs again after each wait, so a request goes out under the policy of that moment. */
void session_dispatch(struct http_session *session)
{
    struct exchange *exchange = &session->exchange;
    bool was_held = session->stage == STAGE_PEEKING || session->stage == STAGE_PARKED;
    session->stage = STAGE_WAITING;
    enum ruling ruling =
        exchange->refusal.status ? RULING_REFUSE : exchange_judge(exchange, session->flow);
    if (was_held && ruling != RULING_PEEK && ruling != RULING_PARK) {
        parking_end(exchange, session->flow, "denied");
        uv_timer_start(session->timer, on_long_lived, LONG_LIVED_MS, 0);
    }
    if (ruling == RULING_FORWARD && !session->server) {
        take_server(session, upstream_take_idle(session->flow->upstream));
        session->reused = session->server;
    }
    if (ruling == RULING_REFUSE) {
        session_refuse(session);
    } else if (ruling == RULING_PEEK || ruling == RULING_PARK) {
        session_drop_server(session);
        (ruling == RULING_PEEK ? session_peek : session_park)(session);
    } else if (ruling == RULING_FORWARD && !session->server) {
        session->connecting = true;
        upstream_connect(session->flow->upstream, on_connected, session);
    } else if (ruling == RULING_FORWARD) {
        AUTO_BUF struct buf head = {0};
        exchange_add_request(exchange, session->flow, upstream_proxy(session->flow->upstream),
                             &session->scan, &head);
        peer_write(session->server, head.data, head.length);
        http_begin(&exchange->response, HTTP_RESPONSE);
        exchange->response.answers_head = text_equal(exchange->request.method, "HEAD");
        exchange->sent = 0;
        session->sent_all = false;
        session->stage = STAGE_FORWARDING;
    }
}

static void send_body(struct http_session *session)
{
    struct exchange *exchange = &session->exchange;
    struct buf *body = &exchange->request.body;
    AUTO_BUF struct buf out = {0};
    http_add_body(&out, body->data, body->length, exchange->request.framing == HTTP_CHUNKED,
                  exchange->request.complete && !session->sent_all);
    session->sent_all = exchange->request.complete;
    peer_write(session->server, out.data, out.length);
    exchange->sent += body->length;
    session->flow->branch->traffic += body->length;
    if (exchange->secret.source && exchange->sent <= REPLAY_LIMIT &&
        session->flow->branch->requests <= SESSION_CROWD)
        buf_add(&session->replay, body->data, body->length);
    buf_truncate(body, 0);
}

static void read_request(struct http_session *session)
{
    struct exchange *exchange = &session->exchange;
    struct http_message *request = &exchange->request;
    buf_drop_front(&session->in, http_read(request, session->in.data, session->in.length));
    if (session->stage == STAGE_LINGERING) {
        buf_truncate(&request->body, 0);
        if (request->complete || request->fault) {
            send_answer(session);
            session_hang_up(session);
        } else if (session->answer.length) {
            uv_timer_start(session->timer, on_timeout, HALF_CLOSED_MS, 0);
        }
    } else if (request->fault) {
        parking_end(exchange, session->flow, "withdrawn");
        session->stage = STAGE_WAITING;
        refusal_set(&exchange->refusal, 400, "refused", NULL, "the request is malformed: %s",
                    request->fault);
        session_refuse(session);
    } else if (session->stage == STAGE_IDLE && request->has_head) {
        set_in_flight(session, true);
        uv_timer_start(session->timer, on_long_lived, LONG_LIVED_MS, 0);
        session_dispatch(session);
    } else if (session->stage == STAGE_PEEKING && request->complete) {
        session_dispatch(session);
    } else if (session->stage == STAGE_PEEKING) {
        session_peek(session);
    } else if (session->stage == STAGE_IDLE && session->guest_ended) {
        session_hang_up(session);
    }
}

/* Checked for each WebSocket message, so that revoking a rule or an account stops it. */
static bool is_still_allowed(struct http_session *session)
{
    struct exchange *exchange = &session->exchange;
    json_auto_t *used = json_incref(exchange->secret.values);
    AUTO_FREE char *account = mem_strdup(exchange->secret.account);
    enum ruling ruling = exchange_judge(exchange, session->flow);
    return (ruling == RULING_FORWARD || ruling == RULING_WAIT) &&
           text_equal(account, exchange->secret.account) &&
           (!used || exchange->secret.source || json_equal(used, exchange->secret.values));
}

void session_advance(struct http_session *session)
{
    if (session->flow && session->stage != STAGE_UPGRADED)
        read_request(session);
    if (session->flow && session->stage == STAGE_UPGRADED && session->in.length) {
        if (!is_still_allowed(session)) {
            session_hang_up(session);
            return;
        }
        peer_write(session->server, session->in.data, session->in.length);
        session->exchange.sent += session->in.length;
        buf_truncate(&session->in, 0);
    }
    if (!session->flow)
        return;
    if (session->stage == STAGE_FORWARDING)
        send_body(session);
    /* A parked request is read on, since only so do we learn that its client has given up. */
    bool is_held = session->stage == STAGE_PEEKING || session->stage == STAGE_PARKED;
    peer_pause(session->guest, (is_held && !session->exchange.request.complete &&
                                session_has_peeked_enough(session)) ||
                                   session->stage == STAGE_WAITING || session->in.length ||
                                   peer_is_full(session->server));
    peer_pause(session->server, peer_is_full(session->guest));
}

static void on_drained(void *user)
{
    session_advance(user);
}

static void on_guest_data(void *user, const char *bytes, size_t length)
{
    struct http_session *session = user;
    buf_add(&session->in, bytes, length);
    session_advance(session);
}

/* In the clear, a client may end its half and still wait for the response. */
static void on_guest_end(void *user, const char *fault UNUSED)
{
    struct http_session *session = user;
    session->guest_ended = true;
    if (session->flow->secure || session->flow->h2 || session->stage != STAGE_FORWARDING ||
        !session->exchange.request.complete)
        session_hang_up(session);
    else
        session_await_response(session);
}

void session_start(struct flow *flow, struct peer *guest, const struct buf *opening)
{
    static const struct peer_events events = {on_guest_data, on_guest_end, on_drained};
    struct http_session *session = mem_alloc(sizeof *session);
    *session = (struct http_session){flow, .guest = guest,
                                     .timer = loop_timer(&flow->branch->broker->loop, session)};
    ARRAY_PUSH(flow->sessions, flow->session_count) = session;
    exchange_begin(&session->exchange);
    session->exchange.refusal = flow->refusal;
    flow->refusal = (struct refusal){0};
    guest->events = &events;
    guest->user = session;
    on_guest_data(session, opening->data, opening->length);
}

void session_review(struct http_session *session)
{
    struct flow *flow = session->flow;
    bool under_way = session->stage == STAGE_FORWARDING || session->stage == STAGE_UPGRADED;
    if (under_way && policy_connection(&flow->branch->policy, flow->host, flow->port,
                                       flow->granted) < ACCESS_ALLOWED) {
        session_hang_up(session);
    } else if (session->stage == STAGE_PARKED ||
               (session->stage == STAGE_WAITING && !session->connecting)) {
        session_dispatch(session);
        session_advance(session);
    }
}
