/*
 * A session is one run of `coppice mcp`. It holds a lock on RUN/mcp/ID for as long as it lives, so
 * any server, also one that starts later, can tell whether it still does.
 */
#pragma once

#include "base/paths.h"

int mcp_presence_begin(const struct paths *paths, const char *session,
                       struct error *error); /* -1 */
bool mcp_presence_check(const struct paths *paths,
                        const char *session); /* tidies up if it is over */
