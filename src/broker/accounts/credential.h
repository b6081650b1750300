/* Swapping what a request to a service's host presents for the real credential. Pure. */
#pragma once

#include "broker/http/http.h"
#include "broker/http/scan.h"
#include "broker/policy/policy.h"

enum presented { PRESENTED_NOTHING, PRESENTED_PLACEHOLDER, PRESENTED_FOREIGN };

enum presented credential_presented(const struct policy *policy, const struct route *route,
                                    const struct http_message *request);
/* The target without credentials in its query. The caller frees it. */
char *credential_clean_target(const char *target);
/*
 * Appends the request's headers without any credential of the guest's, and with the real one unless
 * `values` is NULL. Tells `scan` each form in which that could come back.
 */
void credential_add_headers(struct buf *out, const struct route *route, const json_t *values,
                            const struct http_message *request, struct scan *scan);
/* The name of a setting that the route needs and `values` lacks, or NULL. */
const char *credential_missing(const struct route *route, const json_t *values);
