/* The files of a host folder that a build is sent. A symlink is one of them, and is not followed.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

#include <sys/stat.h>

struct context_file {
    const char *path; /* on the host */
    const char *name; /* within the folder */
    const struct stat *status;
};

/*
 * Visits its files, folders and symlinks in order, but for those that `ignored` matches (see
 * ignore.h) and git's settings, which may hold credentials.
 */
bool context_walk(const char *folder, const struct strv *ignored,
                  bool (*visit)(const struct context_file *file, void *user, struct error *error),
                  void *user, struct error *error);
/* Appends a file that must be a regular one, so that reading it cannot hang. */
bool context_read(const char *path, size_t limit, struct buf *out, struct error *error);
