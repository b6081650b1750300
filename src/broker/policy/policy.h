/*
 * What one branch may reach: pure decisions, over a JSON document that the server writes.
 *
 *   name      the branch's, for messages
 *   listing   true if the lists below count; otherwise only the services do
 *   allow     rules that the user gave           deny     rules that beat all others
 *   declared  rules from definitions and builds  mirrors  rules from the host's package settings
 *   redirects rules for where allowed hosts send their downloads
 *   quiet     rules that allow nothing: what they cover is denied without asking the user
 *   ask       rules for requests that wait for the user, for "ask_seconds"
 *   github-writes  true if all writes with the GitHub account do
 *   budget    see meter.h
 *   services  see service.h, each with the "account" that it is pinned to
 *   keyless   the same for services that have no account, and so no route; each has its "advice"
 *   proof     the end of every placeholder
 */
#pragma once

#include "broker/common/rule.h"

#include <jansson.h>
#include <netdb.h>
#include <stdint.h>
#include <sys/socket.h>

#define ASK_GITHUB_WRITES "github-writes"

struct rules {
    struct rule *items;
    size_t count;
};

struct policy {
    json_t *document;
    bool listing;
    struct rules allow, deny, declared, mirrors, quiet; /* `declared` has the redirects too */
    struct rules ask;
    bool asks_for_github;
    struct route {
        struct rule rule;
        const json_t *service, *auth;
    } *routes;
    size_t route_count;
};

enum access {
    ACCESS_DENIED,   /* for good */
    ACCESS_QUIET,    /* unlisted, and not worth asking about */
    ACCESS_UNLISTED, /* the user can be asked */
    ACCESS_ALLOWED,
    ACCESS_INSPECTED, /* it depends on each request */
};

void policy_load(struct policy *policy, json_t *document); /* keeps a reference */
void policy_free(struct policy *policy);

/* With `granted`, the user has let this one connection through. */
enum access policy_connection(const struct policy *policy, const char *host, int port,
                              bool granted);

struct policy_request {
    const char *host;
    int port;
    const char *method, *target;
    bool granted;
};

/* By the lists alone; never ACCESS_INSPECTED. */
enum access policy_request(const struct policy *policy, const struct policy_request *request);
/* The route whose credential the request gets, or NULL. With a NULL target, any for the host. */
const struct route *policy_route(const struct policy *policy, const struct policy_request *request);
bool policy_is_model(const struct route *route); /* it leads to a model's API */

/* Whether the user has named this very place, so that it may be on a private network. */
bool policy_may_be_private(const struct policy *policy, const char *host, int port);
/* How to add the account that a service at that place lacks, or NULL if there is no such. */
const char *policy_account_advice(const struct policy *policy, const char *host, int port);

enum address_kind {
    ADDRESS_PUBLIC,
    ADDRESS_FAKE, /* in 198.18.0.0/15, from which some VPNs answer for every name */
    ADDRESS_PRIVATE,
};

enum address_kind policy_address_kind(const struct sockaddr *address);
/* Of a name, by all of its addresses. One fake address decides: a VPN's IPv6 ones look private. */
enum address_kind policy_name_kind(const struct addrinfo *addresses);

void rules_add(struct rules *rules, const json_t *texts); /* skips those that are not valid */
bool rules_cover(const struct rules *rules, const char *host, int port);
void rules_free(struct rules *rules);
