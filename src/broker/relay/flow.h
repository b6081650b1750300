/*
 * One connection from a branch. Its host and port are checked first, then its opening bytes. It
 * is then tunnelled or intercepted, or gets a refusal in the protocol that the client speaks.
 */
#pragma once

#include "broker/http/greeting.h"
#include "broker/relay/refusal.h"

struct flow {
    struct broker_branch *branch;
    char *host;
    int port;
    bool granted; /* by the user, for this once */
    struct refusal refusal;
    bool inspected;

    struct buf opening;
    enum greeting greeting;
    struct pump pump; /* the guest's socket, then the server's */
    uv_poll_t *watches[2];
    int watched[2];
    uv_timer_t *timer;
    struct dial *dial;
    bool tunnelling;
    bool lingering;   /* an SSH client has its refusal, and is left to hang up */
    uint64_t counted; /* of the tunnel's bytes, in the branch's traffic */

    /* Once it is intercepted. */
    struct upstream *upstream;
    bool secure;
    struct peer *guest; /* until a session or `h2` has it */
    struct h2 *h2;
    struct http_session **sessions;
    size_t session_count;
};

/* Takes `fd`. `host` is hostile. */
void flow_open(struct broker_branch *branch, int fd, const char *host, int port, bool granted);
void flow_close(struct flow *flow);
void flow_count(struct flow *flow);  /* updates the branch's traffic */
void flow_review(struct flow *flow); /* the policy or the vault has changed; it may close */

struct dial *flow_dial(struct flow *flow, bool plain_http, dial_done_fn *done, void *user);
void flow_log(struct flow *flow, struct journal_entry entry); /* sets its host and port */
