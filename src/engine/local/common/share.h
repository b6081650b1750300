/* A host folder or file that a guest may read, and which parts of it stay hidden. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

#include <sys/stat.h>

struct share {
    int root;   /* the folder; for a file, the one that it is in */
    char *file; /* its name there, or NULL */
    struct stat *hidden;
    size_t hidden_count;
};

/* Fails if `source` lies in one of the `hidden` folders, or is neither a folder nor a file. */
bool share_open(struct share *share, const char *source, const struct strv *hidden,
                struct error *error);
void share_close(struct share *share);

/* Opens a path under the root. It follows no symlink and enters no other mount. */
int share_open_path(const struct share *share, const char *path, int flags);
/* False, with errno set, for sockets, pipes, devices, hidden folders and git's configuration. */
bool share_stat(const struct share *share, const char *path, struct stat *status);
