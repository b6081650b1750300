/* Which requests wait for the user's word before they go out. Pure. */
#pragma once

#include "broker/http/http.h"
#include "broker/policy/policy.h"

struct ask_request {
    const char *host;
    int port;
    const struct http_message *message;
    const struct route *route; /* whose credential it would carry, or NULL */
};

/* A header that a server may take in place of the method, or NULL. */
const struct http_header *ask_find_override(const struct http_message *request);
bool ask_is_plain_read(const struct http_message *request); /* by its head alone */
/* The ask rule that covers it, or NULL. The caller frees it. */
char *ask_find_rule(const struct policy *policy, const struct ask_request *request);
/* Whether the switch for GitHub could hold it. Then ask_is_github_read() decides, by its body. */
bool ask_may_write_to_github(const struct policy *policy, const struct ask_request *request);
bool ask_is_github_read(const struct ask_request *request);
