/*
 * Serves a share to the kernel over FUSE, read-only, with every file shown as one owner's. That
 * lets a guest read what only the user can, which no mount that an ordinary user may make does,
 * and it sees the host's changes within a second. The server has no code that writes.
 */
#pragma once

#include "engine/local/common/share.h"

/*
 * Forks a server, which stays in the caller's present cgroups and namespaces. Send it the open
 * /dev/fuse over the returned socket. It ends with the mount, or with the socket if it got none.
 */
int export_start(const struct share *share, uid_t owner, struct error *error);
