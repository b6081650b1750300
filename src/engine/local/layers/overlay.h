/*
 * A folder as a stack of layers shows it, worked out as the kernel's overlay does. Every name is
 * opened from its folder's descriptor, and no symlink is followed, so a guest may be changing it.
 */
#pragma once

#include "base/strv.h"
#include "engine/local/layers/node.h"

#include <stdint.h>

struct overlay_part {
    int fd;
    uint64_t layer; /* equal in two views for the same layer */
};

struct overlay {
    enum marks marks;
    int *fault;                 /* gets the errno of anything that could not be read */
    struct overlay_part *parts; /* topmost first */
    size_t count;
    bool opaque; /* it hides what lies below the stack */
};

struct overlay_entry {
    bool exists, whiteout; /* at most one of them */
    struct overlay_part holder;
    struct stat status;
    struct overlay inside; /* of a folder; otherwise it has no parts */
};

char *overlay_path(const char *folder, const char *part); /* of a machine, a layer or an image */
/*
 * Puts these folders' `part` ("root", "mounts" or "storage") beneath what the view has, passing
 * over any that lacks it.
 */
void overlay_add(struct overlay *view, const char *const *folders, const char *part);
void overlay_free(struct overlay *view);

/* Sorted, and with whiteouts. With `except`, only from the layers that this other view lacks. */
void overlay_list(const struct overlay *view, const struct overlay *except, struct strv *names);
struct overlay_entry overlay_find(const struct overlay *view, const char *name);
void overlay_entry_free(struct overlay_entry *entry);
