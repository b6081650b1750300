/* Telling whoever is in the branch why the broker said no, and what to do about it. */
#pragma once

#include "base/buf.h"
#include "broker/http/http.h"
#include "broker/relay/broker.h"

enum { REFUSAL_BUDGET = 402 /* which no agent takes for a login that has run out */ };

struct refusal {
    int status;          /* HTTP's; 0 for no refusal */
    const char *verdict; /* for the log */
    struct error why;
    char *held; /* the rule that the user could add, or NULL */
};

void refusal_set(struct refusal *refusal, int status, const char *verdict, const char *remedy,
                 const char *format, ...) PRINTF(5, 6);
/* For any access short of allowed. ACCESS_UNLISTED is also shown to the user, as held. */
void refusal_by_policy(struct refusal *refusal, struct broker_branch *branch, const char *host,
                       int port, enum access access);
void refusal_by_dial(struct refusal *refusal, const char *host, int port,
                     const struct dial_result *result);
void refusal_by_hang_up(struct refusal *refusal, const char *host, const char *fault);
void refusal_copy(struct refusal *copy, const struct refusal *refusal);
void refusal_add_text(const struct refusal *refusal, struct buf *out);
void refusal_add_ssh(const struct refusal *refusal, struct buf *out);
void refusal_add_response(const struct refusal *refusal, const struct http_message *request,
                          struct buf *out);
void refusal_free(struct refusal *refusal);
