/* A session's request while it is held for the user: first its body gathers, then it is parked. */
#include "base/text.h"
#include "broker/relay/parking.h"
#include "broker/relay/session.h"
#include "broker/relay/session_state.h"

/* How much of a body is read before the user is asked, and how long its next piece may take. */
enum { PEEK_LIMIT = 4 << 20, CROWDED_PEEK_LIMIT = 64 << 10 };
enum { STREAM_PEEK_MS = 1000, PEEK_MS = 10000 };

static void on_peek_timeout(uv_timer_t *timer)
{
    struct http_session *session = timer->data;
    session->exchange.peeked = true;
    session_dispatch(session);
    session_advance(session);
}

bool session_has_peeked_enough(const struct http_session *session)
{
    return session->exchange.request.body.length >=
           (session->flow->branch->requests <= SESSION_CROWD ? PEEK_LIMIT : CROWDED_PEEK_LIMIT);
}

void session_peek(struct http_session *session)
{
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    struct http_message *request = &session->exchange.request;
    session->stage = STAGE_PEEKING;
    if (http_has_token(request, "Expect", "100-continue")) {
        http_remove_header(request, "Expect");
        peer_write(session->guest, go_on, strlen(go_on));
    }
    uv_timer_start(session->timer, on_peek_timeout,
                   session_has_peeked_enough(session) ? 0
                   : request->framing == HTTP_CHUNKED ? STREAM_PEEK_MS
                                                      : PEEK_MS,
                   0);
}

static void on_unanswered(uv_timer_t *timer)
{
    struct http_session *session = timer->data;
    parking_expire(&session->exchange, session->flow);
    session_dispatch(session);
    session_advance(session);
}

void session_park(struct http_session *session)
{
    if (session->exchange.parked_id) {
        session->stage = STAGE_PARKED;
    } else if (parking_begin(&session->exchange, session->flow)) {
        session->stage = STAGE_PARKED;
        uv_timer_start(session->timer, on_unanswered, parking_patience_ms(session->flow), 0);
    } else {
        session_refuse(session);
    }
}

bool session_decide(struct http_session *session, const char *id, bool approved)
{
    if (!id || !text_equal(session->exchange.parked_id, id))
        return false;
    parking_decide(&session->exchange, session->flow, approved);
    session_dispatch(session);
    session_advance(session);
    return true;
}
