/*
 * Between the server and its broker: frames on descriptor 3, each a JSON object with the id of a
 * "branch". Both are the same program, so this has no version. No secret crosses it.
 * The broker may have been taken over, so the server checks what it says.
 */
#pragma once

#include "base/wire.h"

#include <jansson.h>

enum { BROKER_FD = 3, BROKER_MAX_CONNECTIONS = 1000 /* of one branch */ };

enum broker_message {
    BROKER_POLICY = 1, /* server: see policy.h; also "proxy", from the host's apt */
    BROKER_CONNECT,    /* server, with a socket: host, port, and "granted" for once */
    BROKER_FORGET,     /* server: with "in_trash", its log stays */
    BROKER_PARKED,     /* broker: a "request" waits; see parked_request */
    BROKER_UNPARKED,   /* broker: the one with that "id" no longer does, with an "outcome" */
    BROKER_DECISION,   /* server: whether the one with that "id" is "approved" */
    BROKER_LIMITS,     /* broker: the "rate_limits" that a response has reported */
    BROKER_DENIAL,     /* broker: see denial.h */
    BROKER_HELD,       /* broker: the "rule" that would let a denied connection through */
    BROKER_REPORT,     /* broker: "requests" in flight; "tokens", "charged" and "closed" since */
};

/* Takes `message` and `fd`, which may be -1. */
void broker_send(struct wire *wire, enum broker_message type, json_t *message, int fd);
/* For a wire's `data`: returns the bytes used, and if that is not 0, sets the other two. */
size_t broker_receive(const char *bytes, size_t length, enum broker_message *type,
                      json_t **message);
/* For what the broker has written: text_safe() on each string in it, however deep. */
void broker_make_safe(json_t *value, unsigned keep);

int broker_main(void); /* `coppice __broker`, which the keeper starts */
int keeper_main(void); /* `coppice __keeper`; ends with the server or the broker */
