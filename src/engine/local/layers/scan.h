/*
 * What a machine's own files were at one moment: enough to tell later which have changed. A guest
 * can set any time but ctime, so that and the inode are what is compared.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "engine/local/layers/node.h"

#include <stdint.h>

struct scan_stamp {
    uint64_t device; /* 0 but in a btrfs subvolume, whose inode numbers are its own */
    uint64_t inode;
    int64_t changed_ns, size;
    bool settled; /* any later change gives it another ctime; not so within one tick of the clock */
};

/* The top of a scan stands for the machine's folder. Its children have the names of a layer's. */
struct scanned {
    struct scan_stamp stamp;
    int64_t disk;
    bool folder, opaque, whiteout, linked;
    uint32_t count;

    /* The rest is not stored. */
    char *name;
    struct scanned *children;     /* sorted by name */
    const struct scanned *before; /* for capture.c, like the next two */
    bool wanted, hides;
};

/* `now_ns` is from before the file was looked at. */
struct scan_stamp scan_stamp(const struct stat *status, dev_t usual, int64_t now_ns);
int64_t scan_now(void);
bool scan_is_current(const struct scan_stamp *old, const struct scan_stamp *now);
const char *scan_source_name(const struct scanned *part); /* of a child of the top */

/* Scans either the overlays' changes or the storage. What vanishes meanwhile is left out. */
bool scan_machine(int machine, enum marks marks, struct scanned *top, struct error *error);
const struct scanned *scan_child(const struct scanned *folder, const char *name); /* may be NULL */
void scanned_free(struct scanned *node);

void scan_pack(const struct scanned *top, struct buf *out);
bool scan_unpack(const char *bytes, size_t length, struct scanned *top); /* false if damaged */
