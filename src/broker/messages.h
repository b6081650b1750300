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
};
CODEC(service_setting, FIELD(name), FIELD(description), FIELD(secret), FIELD(value),
      IF_SET(names_host));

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
