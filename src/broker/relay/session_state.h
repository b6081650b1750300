/* What the three files of a session share. */
#pragma once

#include "broker/http/peer.h"
#include "broker/relay/exchange.h"

enum { SESSION_CROWD = 32 /* requests of one branch; past that, less of each body is kept */ };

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
    struct buf answer; /* a refusal that waits for the end of the request */
    struct buf replay; /* the body so far, while it may be needed again */
    struct scan scan;
};

/* session.c */
void session_dispatch(struct http_session *session); /* judges the request, and acts on that */
void session_advance(struct http_session *session);  /* moves what can move; it may have ended */
void session_refuse(struct http_session *session);
void session_linger(struct http_session *session);
void session_hang_up(struct http_session *session);
void session_await_response(struct http_session *session); /* for a guest that has ended its half */
void session_drop_server(struct http_session *session);
void session_finish_log(struct http_session *session, const char *remark);

/* session_hold.c */
void session_peek(struct http_session *session);
bool session_has_peeked_enough(const struct http_session *session);
void session_park(struct http_session *session);

/* session_response.c */
extern const struct peer_events session_server_events;
