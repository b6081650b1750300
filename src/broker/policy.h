/*
 * What one branch may reach: pure decisions, over a JSON document that the server writes.
 *
 *   name      the branch's, for messages
 *   listing   true if the lists below count; otherwise only the services do
 *   allow     rules that the user gave           deny     rules that beat all others
 *   declared  rules from definitions and builds  mirrors  rules from the host's package settings
 *   services  see service.h, each with the "account" that it is pinned to
 *   proof     the end of every placeholder
 */
#pragma once

#include "broker/rule.h"

#include <jansson.h>
#include <stdint.h>
#include <sys/socket.h>

struct rules {
    struct rule *items;
    size_t count;
};

struct policy {
    json_t *document;
    bool listing;
    struct rules allow, deny, declared, mirrors;
    struct route {
        struct rule rule;
        const json_t *service, *auth;
    } * routes;
    size_t route_count;
};

enum access {
    ACCESS_DENIED,   /* for good */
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

/* Whether the user has named this very place, so that it may be on a private network. */
bool policy_may_be_private(const struct policy *policy, const char *host, int port);
bool policy_is_public(const struct sockaddr *address);

void rules_add(struct rules *rules, const json_t *texts); /* skips those that are not valid */
bool rules_cover(const struct rules *rules, const char *host, int port);
void rules_free(struct rules *rules);
