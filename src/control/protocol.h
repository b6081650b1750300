/*
 * The control socket carries lines of JSON.
 *
 *   {"v": 1, "id": 7, "op": "branch.start", "args": {...}}      a request
 *   {"id": 7, "progress": {"job", "step", "percent" or "log"}}  any number of these, then
 *   {"id": 7, "result": {...}} or {"id": 7, "error": {"message", "remedy"}}
 *   {"event": "state" or "usage", "data": {...}}                after "subscribe"
 *
 * A result's "notes" are for the user to see.
 */
#pragma once

#include "base/paths.h"
#include "base/wire.h"

#include <jansson.h>

enum {
    CONTROL_VERSION = 1,
    CONTROL_MAX_REQUEST = 32 << 20,
    CONTROL_BACKLOG = 1 << 20, /* past this, a client gets only its answers */
};

char *control_socket_path(const struct paths *paths);
void control_write(struct wire *wire, const json_t *message);
