/* Requests about a branch's network and accounts, and what listings say of them. */
#pragma once

#include "base/codec.h"

/* How much of a subscription's allowance for one stretch of time is used. */
struct rate_limit {
    const char *service, *account;
    const char *window; /* such as "5h" */
    int percent;
    int64_t resets;
};
CODEC(rate_limit, FIELD(service), FIELD(account), FIELD(window), FIELD(percent), OR_NULL(resets));

/* Part of a branch's listing. The numbers are left out until the broker has had any. */
struct network_listing {
    struct strv credentials;           /* the services for which it has an account */
    struct maybe_int held;             /* rules that wait for the user */
    struct maybe_int requests, tokens; /* to models: those under way, and all ever used */
    int parked;                        /* requests that wait for the user */
    struct rate_limit *rate_limits;
    size_t rate_limit_count;
    char *network_fault;
    bool has_credentials; /* they have been looked up */
};
CODEC(network_listing, FIELD(credentials), IF_SET(held), IF_SET(requests), IF_SET(tokens),
      IF_SET(network_fault), FIELD(parked), ARRAY(rate_limits, rate_limit_count, rate_limit));

/* Part of a branch's listing: its budget of tokens, and what all who share that have used. */
struct budget_listing {
    int64_t budget, budget_spent;
};
CODEC(budget_listing, OR_NULL(budget), FIELD(budget_spent));

/* "net.allow", "net.deny", "net.forget", "net.ask" and "net.unask". */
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

/* A line of a branch's log, and an item of "entries" in the result of "net.log". */
struct log_entry {
    int version;
    const char *time;
    const char *verdict, *host;
    int port;
    const char *method, *path;
    int status;
    uint64_t sent, received;
    const char *note;
};
CODEC(log_entry, FIELD(version), FIELD(time), FIELD(verdict), FIELD(host), FIELD(port),
      FIELD(method), FIELD(path), OR_NULL(status), FIELD(sent), FIELD(received), FIELD(note));

/* The results of "net.log", "net.held", and the three that change rules. */
struct network_result {
    json_t *entries;
    struct log_cursor cursor;
    struct held_rule *held;
    size_t held_count;
    struct strv rules;
    const char *template;
};
CODEC(network_result, FIELD(entries), STRUCT(cursor, log_cursor),
      ARRAY(held, held_count, held_rule), FIELD(rules), FIELD(template));

struct service_setting {
    const char *name, *description;
    bool secret;
    const char *value; /* NULL if an account gives it */
    bool names_host;   /* it is part of a domain */
    const char *usual; /* what an empty answer stands for, or NULL */
};
CODEC(service_setting, FIELD(name), FIELD(description), FIELD(secret), FIELD(value),
      IF_SET(names_host), IF_SET(usual));

struct placeholder {
    const char *env, *prefix;
};
CODEC(placeholder, FIELD(env), FIELD(prefix));

/* As much of a service as it takes to log in to it; service.h has the rest. */
struct service_listing {
    const char *name;
    struct service_setting *settings;
    struct placeholder *placeholders;
    size_t setting_count, placeholder_count;
};
CODEC(service_listing, FIELD(name), ARRAY(settings, setting_count, service_setting),
      ARRAY(placeholders, placeholder_count, placeholder));

/* The result of "agent.plan", with the service that lacks an account, and of "agent.service". */
struct agent_plan {
    const char *label;
    struct service_listing service;
};
CODEC(agent_plan, FIELD(label), STRUCT(service, service_listing));

struct pin_request {
    const char *branch;
    const char *pin; /* SERVICE=ACCOUNT; with `unset`, SERVICE */
    bool unset;
};
CODEC(pin_request, FIELD(branch), FIELD(pin), FIELD(unset));

enum { PARKED_LIMIT = 20 /* of one branch */ };

/* A request that waits for the user: an item of "parked". Its texts are the guest's. */
struct parked_request {
    const char *id, *branch;
    int64_t time, expires;
    const char *rule, *service; /* that holds it; whose credential it would carry */
    const char *host, *method, *path;
    bool path_cut;
    int port;
    bool websocket;
    bool unlisted;           /* no allow covers it */
    const char *override;    /* a header that may stand in for the method */
    int64_t head_size, size; /* of the body */
    bool size_known;         /* else more is to come */
    const char *content_type, *body;
    int64_t body_shown; /* of its bytes */
    const char *repository;
    struct strv refs; /* the first of them, with deletions before the rest */
    int ref_count;
    bool refs_complete;
};
CODEC(parked_request, FIELD(id), FIELD(branch), FIELD(time), FIELD(expires), FIELD(rule),
      FIELD(service), FIELD(host), FIELD(port), FIELD(method), FIELD(path), FIELD(websocket),
      FIELD(unlisted), FIELD(override), FIELD(ref_count), FIELD(path_cut), FIELD(head_size),
      FIELD(size), FIELD(size_known), FIELD(content_type), FIELD(body), FIELD(body_shown),
      FIELD(repository), FIELD(refs), FIELD(refs_complete));

/* The result of "net.parked", oldest first; of "net.approve" and "net.reject", those decided. */
struct parked_list {
    struct parked_request *parked;
    size_t count;
};
CODEC(parked_list, ARRAY(parked, count, parked_request));

struct decision_request {
    const char *branch;
    struct strv ids;
    bool all;
};
CODEC(decision_request, FIELD(branch), FIELD(ids), FIELD(all));

/* "net.budget". Without `tokens` it only reports. */
struct budget_request {
    const char *branch;
    const char *tokens;  /* as typed: "2M", "+500k" or "none" */
    struct strv sharers; /* the branches that are to have one budget between them */
};
CODEC(budget_request, FIELD(branch), FIELD(tokens), FIELD(sharers));
