/*
 * The control socket carries lines of JSON.
 *
 *   {"v": 1, "id": 7, "op": "branch.start", "args": {...}}      a request
 *   {"id": 7, "progress": {"job", "step", "percent" or "log"}}  any number of these, then
 *   {"id": 7, "result": {...}} or {"id": 7, "error": {"message", "remedy"}}
 *   {"event": "state", "usage" or "notice", "data": {...}}      after "subscribe"
 *   {"event": "question", "data": {...}}                        if the request had "attended": true
 *
 * "v" is the oldest version that understands the request. A server refuses a newer one, and an
 * operation that it lacks, but passes over arguments that it does not know.
 * A result's "notes" are for the user to see.
 */
#pragma once

#include "base/paths.h"
#include "base/wire.h"

#include <jansson.h>

enum {
    CONTROL_FIRST_VERSION = 1,
    CONTROL_VERSION = 3,
    CONTROL_MAX_REQUEST = 32 << 20,
    CONTROL_BACKLOG = 1 << 20, /* past this, a client gets only its answers */
};

int control_version_for(const char *op, const json_t *args); /* a request's "v" */
char *control_socket_path(const struct paths *paths);
void control_write(struct wire *wire, const json_t *message);
