/* A session's way back: from the server, past the scan for secrets and tokens, to the guest. */
#include "broker/http/rate_limits.h"
#include "broker/http/socket_peer.h"
#include "broker/relay/meter.h"
#include "broker/relay/secrets.h"
#include "broker/relay/session_state.h"
#include "broker/relay/upstream.h"

static void finish_response(struct http_session *session)
{
    struct exchange *exchange = &session->exchange;
    session_finish_log(session, NULL);
    if (session->server && session->sent_all && exchange->response.keep_alive) {
        upstream_keep(session->flow->upstream, session->server);
        session->server = NULL;
    }
    if (!exchange_keeps_alive(exchange) || !exchange->request.complete) {
        session_linger(session);
        return;
    }
    session_drop_server(session);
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
    session_drop_server(session);
    session_dispatch(session);
    return true;
}

static void pass_head(struct http_session *session)
{
    struct exchange *exchange = &session->exchange;
    AUTO_BUF struct buf head = {0};
    if (!exchange_add_response(exchange, session->flow, &session->scan, &head)) {
        session_refuse(session);
        return;
    }
    json_auto_t *limits = exchange->service ? rate_limits_of_head(&exchange->response) : NULL;
    meter_report_limits(session->flow->branch, exchange, limits);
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
        session_refuse(session);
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
        meter_charge(session->flow->branch, &session->exchange, tokens);
        const struct buf *notice = &session->scan.limits_notice;
        json_auto_t *limits = notice->length ? rate_limits_of_event(notice) : NULL;
        meter_report_limits(session->flow->branch, &session->exchange, limits);
        buf_free(&session->scan.limits_notice);
        if (tokens) /* the socket itself is logged only as it closes, many turns later */
            flow_log(session->flow, (struct journal_entry){.verdict = "brokered",
                                                           .note = "an answer on a WebSocket"});
        session->exchange.received += length - used;
        peer_write(session->guest, out.data, out.length);
    }
    if (session->guest_ended && socket_peer_is_gone(session->guest))
        session_hang_up(session);
    else if (session->guest_ended)
        session_await_response(session);
    session_advance(session);
}

static void on_server_end(void *user, const char *fault)
{
    struct http_session *session = user;
    struct exchange *exchange = &session->exchange;
    /*
     * If a reused connection closes just as we use it, close the guest's too, so that it retries.
     */
    bool was_stale = session->reused && !exchange->response.head_size;
    session_drop_server(session);
    if (session->stage != STAGE_FORWARDING && session->stage != STAGE_UPGRADED)
        return;
    if (fault == peer_declined && !exchange->answered) {
        peer_close(session->guest, PEER_DECLINE);
        session->guest = NULL;
        session_hang_up(session);
    } else if (session->stage == STAGE_UPGRADED || was_stale) {
        session_hang_up(session);
    } else if (!fault && exchange->answered && exchange->response.framing == HTTP_UNTIL_CLOSE) {
        exchange->response.complete = true;
        pass_body(session);
    } else {
        refusal_by_hang_up(&exchange->refusal, session->flow->host, fault);
        session_refuse(session);
    }
}

static void on_drained(void *user)
{
    session_advance(user);
}

const struct peer_events session_server_events = {on_server_data, on_server_end, on_drained};
