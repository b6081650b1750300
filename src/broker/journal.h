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

/* Keeps the file open in *fd, which is -1 at first. */
void journal_add(const struct paths *paths, const char *id, int *fd,
                 const struct journal_entry *entry);

struct journal_query {
    const char *search;    /* in any case; NULL for all */
    size_t limit;          /* the newest so many */
    int64_t inode, offset; /* where the last reading ended, or 0; updated */
};

json_t *journal_read(const struct paths *paths, const char *id, struct journal_query *query);
void journal_remove(const struct paths *paths, const char *id);
