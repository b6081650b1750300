/* Unpacks a root filesystem as the guest's root, in a chroot, so no entry can escape. */
#pragma once

#include "engine/local/common/idmap.h"

/* Called in the outer user namespace. The process is of no other use afterwards. */
bool unpack_archive(const struct idmap *map, const char *archive, const char *target,
                    struct error *error);
