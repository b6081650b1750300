/* What the broker tells the server of each denial, for `coppice events`. */
#pragma once

#include "base/codec.h"
#include "base/wire.h"
#include "broker/common/journal.h"

struct denial {
    const char *branch, *verdict, *host;
    int port;
    const char *method, *path, *reason;
    int count; /* how many it stands for */
};
CODEC(denial, FIELD(branch), FIELD(verdict), FIELD(host), FIELD(port), FIELD(method), FIELD(path),
      FIELD(reason), FIELD(count));

/* It passes over an entry that is no denial. */
void denial_send(struct wire *server, const char *branch_id, const struct journal_entry *entry);
