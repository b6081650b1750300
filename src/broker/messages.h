/* Requests about a branch's network and accounts, and what listings say of them. */
#pragma once

#include "base/codec.h"

/* Part of a branch's listing. The numbers are left out until the broker has had any. */
struct network_listing {
    struct strv credentials;           /* the services for which it has an account */
    struct maybe_int held;             /* rules that wait for the user */
    struct maybe_int requests, tokens; /* to models: those under way, and all ever used */
    char *network_fault;
    bool has_credentials; /* they have been looked up */
};
CODEC(network_listing, FIELD(credentials), IF_SET(held), IF_SET(requests), IF_SET(tokens),
      IF_SET(network_fault));

/* "net.allow", "net.deny" and "net.forget". */
struct rules_request {
    const char *branch;
    struct strv rules;
    const char *scope; /* branch, which is the default; template; or, to allow, once */
};
CODEC(rules_request, FIELD(branch), FIELD(rules), FIELD(scope));

/* A place that was refused and waits for the user: an item of "held". */
struct held_rule {
    const char *rule;
    int64_t count, time;
    bool upload; /* reads of it are allowed */
};
CODEC(held_rule, FIELD(rule), FIELD(count), FIELD(time), FIELD(upload));

struct log_cursor {
    int64_t inode, offset;
};
CODEC(log_cursor, FIELD(inode), FIELD(offset));

struct log_request {
    const char *branch, *search;
    int64_t limit;
    struct log_cursor cursor; /* from the last answer, for only what is new */
};
CODEC(log_request, FIELD(branch), FIELD(search), FIELD(limit), STRUCT(cursor, log_cursor));

struct pin_request {
    const char *branch;
    const char *pin; /* SERVICE=ACCOUNT; with `unset`, SERVICE */
    bool unset;
};
CODEC(pin_request, FIELD(branch), FIELD(pin), FIELD(unset));
