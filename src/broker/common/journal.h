/* A branch's log of connections and requests: JSON lines in STATE/network/ID.log, bounded. */
#pragma once

#include "base/paths.h"

#include <jansson.h>
#include <stdint.h>

struct journal_entry {
    const char *host;
    int port;
    const char *verdict;         /* allowed, brokered, denied, refused or failed */
    const char *method, *target; /* of a request, or NULL; the query is left out */
    int status;
    uint64_t sent, received;
    const char *note;
};

enum { JOURNAL_LIMIT = 2 << 20 /* bytes of one file; the one before it is kept too */ };

int journal_open(const struct paths *paths, const char *id); /* a new one if it is full; or -1 */
bool journal_is_full(int fd);
void journal_add(int fd, const struct journal_entry *entry);

struct journal_query {
    const char *search;    /* in any case; NULL for all */
    size_t limit;          /* the newest so many */
    int64_t inode, offset; /* where the last reading ended, or 0; updated */
};

json_t *journal_read(const struct paths *paths, const char *id, struct journal_query *query);
void journal_remove(const struct paths *paths, const char *id);
