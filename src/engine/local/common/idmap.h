/*
 * The host ids that guests get, and the user namespaces that map them.
 *
 * Coppice's subprocesses work in an outer namespace, where 0 is the user and 1 onwards are those
 * ids: there they can mount, and handle a guest's files. A guest's namespace lies inside that one
 * and leaves out its 0. So no guest id is the user or the host's root, whoever runs Coppice.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { IDMAP_GUEST_ROOT = 1 }; /* in the outer namespace */

struct id_range {
    uint32_t first, count;
};

struct idmap {
    struct id_range uids, gids;
};

/*
 * Finds a range in the text of /etc/subuid or /etc/subgid that is big enough and holds neither 0
 * nor `own_id`. If range->count is set, it only confirms that this range is still granted.
 */
bool idmap_pick(const char *text, const char *user, uint32_t uid, uint32_t own_id,
                struct id_range *range);
/* Chooses the ids once and remembers them in `store`, whose files they own. */
bool idmap_load(const char *store, struct idmap *map, struct error *error);

/* These move the calling process, which must have one thread. */
bool idmap_enter_outer(const struct idmap *map, struct error *error);
bool idmap_enter_guest(const struct idmap *map, struct error *error); /* from the outer one */
