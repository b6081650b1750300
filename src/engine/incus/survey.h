/*
 * Listing a whole filesystem over SFTP, version 3, with many requests under way at once. This is
 * the protocol alone: the caller carries the bytes. The files are a guest's, and so hostile.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

#include <stdint.h>

struct survey_file {
    char *path;
    uint32_t mode, uid, gid, modified;
    uint64_t size;
};

struct survey {
    const struct strv *skip, *read; /* paths to leave out, and those to read; the caller's */
    bool only_read;                 /* list nothing */
    struct survey_file *files;      /* once it is over, each folder before what is in it */
    size_t count;
    struct buf *texts; /* in step with `read` */

    struct survey_errand *errands;
    size_t next_file, next_text, kept_bytes;
    bool greeted;
};

/* Both append to `out` what is to be sent. */
void survey_begin(struct survey *survey, struct buf *out);
/* Takes one packet, and returns its length, 0 if more bytes are needed, or -1. */
long survey_receive(struct survey *survey, const char *bytes, size_t length, struct buf *out,
                    struct error *error);
bool survey_is_over(const struct survey *survey);
int survey_compare_paths(const char *a, const char *b); /* the order of `files` */
void survey_free(struct survey *survey);
