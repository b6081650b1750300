/* STATE/mcp.log: a line of JSON for each call and its end. When it is full it becomes mcp.log.1. */
#pragma once

#include "base/paths.h"

#include <jansson.h>

/* Takes `entry`, and adds the time and the session. */
bool audit_write(const struct paths *paths, const char *session, json_t *entry,
                 struct error *error);
/* A copy to log: clipped, and without input, variables' values or what looks like a secret. */
json_t *audit_redact(json_t *arguments);
