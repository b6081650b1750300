/*
 * The mounts that a machine starts from, made in a private mount namespace by a process in the
 * outer user namespace whose working folder is the store. They are gathered on a tmpfs at /run,
 * which guest ids can reach even though the user's own folders are closed to them.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

#define STAGE "/run/coppice"

/*
 * For root, before it leaves the host's user namespace: nodes for tun, fuse and the `granted`
 * devices that guest ids can open, whatever the mode of the host's. Returns a mount for
 * rootfs_stage(), or -1.
 */
int rootfs_make_devices(const char *const *granted);
/* Makes the namespace, and STAGE with those devices, or the host's own, in STAGE/dev. */
bool rootfs_stage(int devices, const char *const *granted, struct error *error);
/* Mounts the overlay of the store's folders `lowers` and FOLDER/upper at STAGE/root. */
bool rootfs_mount(const char *folder, const struct strv *lowers, struct error *error);
/* Binds `source` at STAGE/name. A guest cannot make a read-only one writable. */
bool rootfs_bind(const char *source, const char *name, bool writable, struct error *error);
bool rootfs_make_guest_dir(const char *path, struct error *error); /* unless it exists */
