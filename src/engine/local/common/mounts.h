/*
 * Host folders in a machine, for its monitor. They are mounted from the outer user namespace, so
 * the kernel lets no guest take one off or make it writable, and never bound directly, so that no
 * socket in one leads anywhere.
 */
#pragma once

#include "engine/local/common/share.h"

#include <jansson.h>

struct host_mount {
    struct share share;
    char *source, *target;
    bool overlay;
    int server; /* see export.h; -1 where the user has no FUSE */
};

struct mounts {
    struct host_mount *items;
    size_t count;
};

/*
 * Reads the request's "mounts" and "hidden". To be called before the monitor joins the machine's
 * cgroups: a guest that waits for a frozen server could not be paused.
 */
bool mounts_open(struct mounts *mounts, const json_t *request, struct error *error);
/* Puts them in STAGE/root. Overlays keep their changes in the machine's `folder`, above those in
 * the folders `layers`. */
bool mounts_attach(const struct mounts *mounts, const char *folder, const struct strv *layers,
                   struct error *error);
void mounts_close(struct mounts *mounts);
