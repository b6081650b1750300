#include "broker/session.h"

#include "base/loop.h"
#include "base/text.h"
#include "broker/meter.h"
#include "broker/parking.h"
#include "broker/rate_limits.h"
#include "broker/socket_peer.h"
#include "broker/upstream.h"

enum { REPLAY_LIMIT = 2 << 20, MOST_REPLAYS = 32 /* of one branch at a time */ };
enum { LINGER_MS = 5000, LONG_LIVED_MS = 1000, HALF_CLOSED_MS = 60000 };
/* How much of a body is read before the user is asked, and how long its next piece may take. */
enum {
    PEEK_LIMIT = 4 << 20,
    CROWDED_PEEK_LIMIT = 64 << 10,
    STREAM_PEEK_MS = 1000,
    PEEK_MS = 10000
};

enum stage {
    STAGE_IDLE,    /* until a request's head is whole */
    STAGE_WAITING, /* for a secret or a connection */
    STAGE_PEEKING, /* the body gathers in the request, and nothing is sent */
    STAGE_PARKED,
    STAGE_FORWARDING,
    STAGE_UPGRADED,
    STAGE_LINGERING, /* answered; input is drained so that the guest can read the answer */
};

/* Any step may end the session. It then has no flow, and is freed on the next turn of the loop. */
struct http_session {
    struct flow *flow;
    enum stage stage;
    struct peer *guest, *server;
    bool connecting, reused, guest_ended;
    uv_timer_t *timer;
    struct buf in; /* from the guest, not yet parsed */
    struct exchange exchange;
    bool in_flight, sent_all;
    struct buf replay; /* the body so far, while it may be needed again */
    struct scan scan;
};

static void set_in_flight(struct http_session *session, bool in_flight)
{
    session->flow->branch->requests += in_flight - session->in_flight;
    session->in_flight = in_flight;
    broker_report_soon(session->flow->branch);
}

static void finish_log(struct http_session *session, const char *remark)
{
    exchange_log(&session->exchange, session->flow, remark);
    meter_charge(session->flow->branch, scan_take_tokens(&session->scan));
    set_in_flight(session, false);
    uv_timer_stop(session->timer);
    buf_free(&session->replay);
}

static void drop_server(struct http_session *session)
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
        finish_log(session, session->stage == STAGE_UPGRADED ? NULL : "cut short");
    drop_server(session);
    peer_close(session->guest, PEER_FINISH);
    ARRAY_REMOVE_VALUE(session->flow->sessions, session->flow->session_count, session);
    session->flow = NULL;
    uv_timer_start(session->timer, on_ended, 0, 0);
}

static void hang_up(struct http_session *session)
{
    if (session->flow->h2)
        session_end(session);
    else
        flow_close(session->flow);
}

static void on_timeout(uv_timer_t *timer)
{
    hang_up(timer->data);
}

static void linger(struct http_session *session)
{
    drop_server(session);
    session->stage = STAGE_LINGERING;
    peer_pause(session->guest, false);
    if (session->exchange.request.complete || session->guest_ended)
        hang_up(session);
    else
        uv_timer_start(session->timer, on_timeout, LINGER_MS, 0);
}

/* Answers with the exchange's refusal, if it is not too late for that. */
static void refuse(struct http_session *session)
{
    struct exchange *exchange = &session->exchange;
    AUTO_BUF struct buf out = {0};
    if (!exchange->answered)
        refusal_add_response(&exchange->refusal, &exchange->request, &out);
    peer_write(session->guest, out.data, out.length);
    finish_log(session, NULL);
    if (exchange->answered || exchange->request.fault)
        hang_up(session);
    else
        linger(session);
}

static void on_long_lived(uv_timer_t *timer)
{
    struct http_session *session = timer->data;
    exchange_log(&session->exchange, session->flow, "still open");
}

static void advance(struct http_session *session);
static void on_connected(void *user, struct peer *server, const struct refusal *refusal);
static void take_server(struct http_session *session, struct peer *server);

static void dispatch(struct http_session *session);

static void on_peek_timeout(uv_timer_t *timer)
{
    struct http_session *session = timer->data;
    session->exchange.peeked = true;
    dispatch(session);
    advance(session);
}

static bool has_peeked_enough(const struct http_session *session)
{
    return session->exchange.request.body.length >=
           (session->flow->branch->requests <= MOST_REPLAYS ? PEEK_LIMIT : CROWDED_PEEK_LIMIT);
}

static void peek(struct http_session *session)
{
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    struct http_message *request = &session->exchange.request;
    session->stage = STAGE_PEEKING;
    if (http_has_token(request, "Expect", "100-continue")) {
        http_remove_header(request, "Expect");
        peer_write(session->guest, go_on, strlen(go_on));
    }
    uv_timer_start(session->timer, on_peek_timeout,
                   has_peeked_enough(session)         ? 0
                   : request->framing == HTTP_CHUNKED ? STREAM_PEEK_MS
                                                      : PEEK_MS,
                   0);
}

static void on_unanswered(uv_timer_t *timer)
{
    struct http_session *session = timer->data;
    parking_expire(&session->exchange, session->flow);
    dispatch(session);
    advance(session);
}

static void park(struct http_session *session)
{
    if (session->exchange.parked_id) {
        session->stage = STAGE_PARKED;
    } else if (parking_begin(&session->exchange, session->flow)) {
        session->stage = STAGE_PARKED;
        uv_timer_start(session->timer, on_unanswered, parking_patience_ms(session->flow), 0);
    } else {
        refuse(session);
    }
}

/* Runs again after each wait, so a request goes out under the policy of that moment. */
static void dispatch(struct http_session *session)
{
    struct exchange *exchange = &session->exchange;
    bool was_held = session->stage == STAGE_PEEKING || session->stage == STAGE_PARKED;
    session->stage = STAGE_WAITING;
    enum ruling ruling =
        exchange->refusal.status ? RULING_REFUSE : exchange_judge(exchange, session->flow);
    if (was_held && ruling != RULING_PEEK && ruling != RULING_PARK) {
        parking_end(exchange, session->flow, ruling == RULING_REFUSE ? "denied" : "released");
        uv_timer_start(session->timer, on_long_lived, LONG_LIVED_MS, 0);
    }
    if (ruling == RULING_FORWARD && !session->server) {
        take_server(session, upstream_take_idle(session->flow->upstream));
        session->reused = session->server;
    }
    if (ruling == RULING_REFUSE) {
        refuse(session);
    } else if (ruling == RULING_PEEK || ruling == RULING_PARK) {
        drop_server(session);
        (ruling == RULING_PEEK ? peek : park)(session);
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
        session->flow->branch->requests <= MOST_REPLAYS)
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
        if (request->complete || request->fault)
            hang_up(session);
    } else if (request->fault) {
        parking_end(exchange, session->flow, "withdrawn");
        session->stage = STAGE_WAITING;
        refusal_set(&exchange->refusal, 400, "refused", NULL, "the request is malformed: %s",
                    request->fault);
        refuse(session);
    } else if (session->stage == STAGE_IDLE && request->has_head) {
        set_in_flight(session, true);
        uv_timer_start(session->timer, on_long_lived, LONG_LIVED_MS, 0);
        dispatch(session);
    } else if (session->stage == STAGE_PEEKING && request->complete) {
        dispatch(session);
    } else if (session->stage == STAGE_PEEKING) {
        peek(session);
    } else if (session->stage == STAGE_IDLE && session->guest_ended) {
        hang_up(session);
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

static void advance(struct http_session *session)
{
    if (session->flow && session->stage != STAGE_UPGRADED)
        read_request(session);
    if (session->flow && session->stage == STAGE_UPGRADED && session->in.length) {
        if (!is_still_allowed(session)) {
            hang_up(session);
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
    peer_pause(session->guest,
               (is_held && !session->exchange.request.complete && has_peeked_enough(session)) ||
                   session->stage == STAGE_WAITING || session->in.length ||
                   peer_is_full(session->server));
    peer_pause(session->server, peer_is_full(session->guest));
}

static void finish_response(struct http_session *session)
{
    struct exchange *exchange = &session->exchange;
    finish_log(session, NULL);
    if (session->server && session->sent_all && exchange->response.keep_alive) {
        upstream_keep(session->flow->upstream, session->server);
        session->server = NULL;
    }
    if (!exchange_keeps_alive(exchange) || !exchange->request.complete) {
        linger(session);
        return;
    }
    drop_server(session);
    exchange_begin(exchange);
    session->stage = STAGE_IDLE;
}

static void pass_body(struct http_session *session)
{
    struct exchange *exchange = &session->exchange;
    struct buf *body = &exchange->response.body;
    bool last = exchange->response.complete;
    exchange->received += body->length;
    session->flow->branch->traffic += body->length;
    scan_body(&session->scan, body, last);
    AUTO_BUF struct buf chunk = {0};
    if (exchange->chunked)
        http_add_body(&chunk, body->data, body->length, true, false);
    if (exchange->chunked && last) {
        size_t start = chunk.length;
        http_add_trailers(&chunk, &exchange->response);
        scan_mask(&session->scan, chunk.data + start, chunk.length - start);
    }
    const struct buf *out = exchange->chunked ? &chunk : body;
    peer_write(session->guest, out->data, out->length);
    buf_truncate(body, 0);
    if (last)
        finish_response(session);
}

/* After a 401, a secret from a command is fetched anew, and the request repeated once. */
static bool retry(struct http_session *session)
{
    struct exchange *exchange = &session->exchange;
    if (exchange->response.status != 401 || !exchange->service || exchange->retried ||
        !secrets_reject(session->flow->branch, &exchange->secret) ||
        exchange->sent != session->replay.length)
        return false;
    exchange->retried = true;
    buf_free(&exchange->request.body);
    exchange->request.body = session->replay;
    session->replay = (struct buf){0};
    drop_server(session);
    dispatch(session);
    return true;
}

static void pass_head(struct http_session *session)
{
    struct exchange *exchange = &session->exchange;
    AUTO_BUF struct buf head = {0};
    if (!exchange_add_response(exchange, session->flow, &session->scan, &head)) {
        refuse(session);
        return;
    }
    if (exchange->service)
        meter_report_limits(session->flow->branch, exchange,
                            rate_limits_of_head(&exchange->response));
    if (exchange->answered || !exchange->request.is_old)
        peer_write(session->guest, head.data, head.length);
    if (exchange->response.status == 101)
        session->stage = STAGE_UPGRADED;
    if (!exchange->answered) {
        bool answers_head = exchange->response.answers_head;
        http_begin(&exchange->response, HTTP_RESPONSE);
        exchange->response.answers_head = answers_head;
    }
}

static size_t read_response(struct http_session *session, const char *bytes, size_t length)
{
    struct exchange *exchange = &session->exchange;
    size_t used = http_read(&exchange->response, bytes, length);
    if (exchange->response.complete && used < length && exchange->response.status >= 200)
        exchange->response.keep_alive = false; /* it said more than it was asked for */
    if (exchange->response.fault) {
        refusal_set(&exchange->refusal, 502, "failed", NULL, "the response is malformed: %s",
                    exchange->response.fault);
        refuse(session);
    } else if (exchange->response.has_head && !exchange->answered && !retry(session)) {
        pass_head(session);
    }
    if (session->flow && session->stage == STAGE_FORWARDING && exchange->answered)
        pass_body(session);
    return used;
}

static void on_server_data(void *user, const char *bytes, size_t length)
{
    struct http_session *session = user;
    size_t used = 0;
    while (used < length && session->flow && session->stage == STAGE_FORWARDING)
        used += read_response(session, bytes + used, length - used);
    if (!session->flow)
        return;
    if (session->stage == STAGE_UPGRADED) {
        AUTO_BUF struct buf out = {0};
        int64_t tokens = scan_frames(&session->scan, bytes + used, length - used, &out);
        meter_charge(session->flow->branch, tokens);
        if (session->scan.limits_notice.length)
            meter_report_limits(session->flow->branch, &session->exchange,
                                rate_limits_of_event(&session->scan.limits_notice));
        buf_free(&session->scan.limits_notice);
        if (tokens) /* the socket itself is logged only as it closes, many turns later */
            flow_log(session->flow, (struct journal_entry){.verdict = "brokered",
                                                           .note = "an answer on a WebSocket"});
        session->exchange.received += length - used;
        peer_write(session->guest, out.data, out.length);
    }
    if (session->guest_ended && socket_peer_is_gone(session->guest))
        hang_up(session);
    else if (session->guest_ended)
        uv_timer_start(session->timer, on_timeout, HALF_CLOSED_MS, 0);
    advance(session);
}

static void on_server_end(void *user, const char *fault)
{
    struct http_session *session = user;
    struct exchange *exchange = &session->exchange;
    /*
     * If a reused connection closes just as we use it, close the guest's too, so that it retries.
     */
    bool was_stale = session->reused && !exchange->response.head_size;
    drop_server(session);
    if (session->stage != STAGE_FORWARDING && session->stage != STAGE_UPGRADED)
        return;
    if (fault == peer_declined && !exchange->answered) {
        peer_close(session->guest, PEER_DECLINE);
        session->guest = NULL;
        hang_up(session);
    } else if (session->stage == STAGE_UPGRADED || was_stale) {
        hang_up(session);
    } else if (!fault && exchange->answered && exchange->response.framing == HTTP_UNTIL_CLOSE) {
        exchange->response.complete = true;
        pass_body(session);
    } else {
        refusal_by_hang_up(&exchange->refusal, session->flow->host, fault);
        refuse(session);
    }
}

static void on_drained(void *user)
{
    advance(user);
}

static void take_server(struct http_session *session, struct peer *server)
{
    static const struct peer_events events = {on_server_data, on_server_end, on_drained};
    session->server = server;
    if (server) {
        server->events = &events;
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
    dispatch(session);
    advance(session);
}

static void on_guest_data(void *user, const char *bytes, size_t length)
{
    struct http_session *session = user;
    buf_add(&session->in, bytes, length);
    advance(session);
}

/* In the clear, a client may end its half and still wait for the response. */
static void on_guest_end(void *user, const char *fault UNUSED)
{
    struct http_session *session = user;
    session->guest_ended = true;
    if (session->flow->secure || session->flow->h2 || session->stage != STAGE_FORWARDING ||
        !session->exchange.request.complete)
        hang_up(session);
    else
        uv_timer_start(session->timer, on_timeout, HALF_CLOSED_MS, 0);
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
        hang_up(session);
    } else if (session->stage == STAGE_PARKED ||
               (session->stage == STAGE_WAITING && !session->connecting)) {
        dispatch(session);
        advance(session);
    }
}

bool session_decide(struct http_session *session, const char *id, bool approved)
{
    if (!id || !text_equal(session->exchange.parked_id, id))
        return false;
    parking_decide(&session->exchange, session->flow, approved);
    dispatch(session);
    advance(session);
    return true;
}
