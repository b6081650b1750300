/*
 * A session is one run of `coppice mcp`. It holds a lock on RUN/mcp/ID for as long as it lives, so
 * any server, also one that starts later, can tell whether it still does.
 */
#pragma once

#include "base/paths.h"

/* Returns the descriptor that holds the lock, or -1. */
int session_lock_take(const struct paths *paths, const char *session, struct error *error);
/* Whether the session lives. The file of one that has ended is removed. */
bool session_lock_is_held(const struct paths *paths, const char *session);
