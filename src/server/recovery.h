/*
 * Clearing up after a server that was killed, or lost with its host. This ends its programs and
 * removes half-written files; each feature's `recover` does the rest.
 */
#pragma once

#include "base/file.h"
#include "server/server.h"

void recovery_open(struct server *server);  /* before any job runs */
void recovery_close(struct server *server); /* notes that this server stopped in order */
/* Removes what matches a pattern and is no newer than `before`, down to `depth` folders below. */
void recovery_sweep(const char *folder, const char *const *patterns, int depth, time_t before);

#define RECOVERY_DRAFT \
    "*" FILE_DRAFT "[[:alnum:]][[:alnum:]][[:alnum:]][[:alnum:]][[:alnum:]][[:alnum:]]"
