/*
 * STATE/events.log: what has happened, as lines of JSON, each with a "seq" that is one more than
 * the last. The server appends and never waits for a reader, so a reader can be as slow as it
 * likes, and outlive the server. A full log becomes events.log.1, which replaces the one before.
 */
#pragma once

#include "base/buf.h"
#include "base/paths.h"

#include <jansson.h>

enum { EVENT_LOG_FORMAT = 1, EVENT_LOG_LIMIT = 4 << 20 };

/* Takes the event. A line that a full disk has cut short spoils no other. */
void event_log_append(const struct paths *paths, json_t *event);
/* Calls `visit` for each event whose line has `word`, newest first, until it returns false. */
void event_log_search(const struct paths *paths, const char *word,
                      bool (*visit)(void *user, const json_t *event), void *user);
int64_t event_log_last(const struct paths *paths); /* its "seq"; 0 for none */

struct event_reader {
    const struct paths *paths;
    int64_t seq; /* of the last event that was read */
    int fds[2];  /* the older file and the newer */
    struct buf text;
    size_t used;
};

struct event_reader event_reader_after(const struct paths *paths, int64_t seq);
/* The caller's; NULL if there is none yet. Events that the log no longer has come as one "lost". */
json_t *event_reader_next(struct event_reader *reader);
void event_reader_free(struct event_reader *reader);
