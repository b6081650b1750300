/*
 * Copying what a machine has changed since an earlier scan into a new layer, while it runs.
 *
 * Each round scans the machine and copies what is new into a pool, where a file is named by its
 * inode. So a rename meanwhile costs nothing, and a later round copies only what was written again.
 * Only the last round needs the machine to be still. The layer is then built from its scan, by
 * moving files out of the pool.
 */
#pragma once

#include "engine/local/layers/scan.h"

struct capture {
    /* The caller's, which sets them first. */
    enum marks marks;
    int machine, layer;    /* folders; the second is empty */
    struct scanned before; /* zero to take everything */

    struct scanned now; /* from the last round */
    int pool;
    dev_t device;
    void *pooled; /* a tsearch() tree */
    int round;
};

struct capture_cost {
    int64_t bytes, files;
};

bool capture_begin(struct capture *capture, struct error *error);
/* A round's first half. It adds to *cost what the second will copy. */
bool capture_scan(struct capture *capture, struct capture_cost *cost, struct error *error);
bool capture_copy(struct capture *capture, bool last, struct error *error);
bool capture_is_empty(const struct capture *capture); /* nothing has changed */
/* Builds the layer, and waits until it is on the disk. Sets *size to its disk. */
bool capture_finish(struct capture *capture, int64_t *size, struct error *error);
void capture_free(struct capture *capture);
