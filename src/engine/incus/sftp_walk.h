/*
 * Listing a whole filesystem over SFTP, version 3, with many requests under way at once. This is
 * the protocol alone: the caller carries the bytes. The files are a guest's, and so hostile.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

#include <stdint.h>

struct sftp_walk_file {
    char *path;
    uint32_t mode, uid, gid, modified;
    uint64_t size;
};

struct sftp_walk {
    const struct strv *skip, *read; /* paths to leave out, and those to read; the caller's */
    bool only_read;                 /* list nothing */
    struct sftp_walk_file *files;   /* once it is over, each folder before what is in it */
    size_t count;
    struct buf *texts; /* in step with `read` */

    struct sftp_slot *slots;
    size_t next_file, next_text, kept_bytes;
    bool greeted;
};

/* Both append to `out` what is to be sent. */
void sftp_walk_begin(struct sftp_walk *walk, struct buf *out);
/* Takes one packet, and returns its length, 0 if more bytes are needed, or -1. */
long sftp_walk_receive(struct sftp_walk *walk, const char *bytes, size_t length, struct buf *out,
                       struct error *error);
bool sftp_walk_is_over(const struct sftp_walk *walk);
int sftp_walk_compare_paths(const char *a, const char *b); /* the order of `files` */
void sftp_walk_free(struct sftp_walk *walk);
