/* The walks of move.h, over folders' descriptors. None follows a symlink or enters another mount.
 */
#pragma once

#include <stdbool.h>

#define TREE_FD __attribute__((cleanup(tree_close)))
void tree_close(const int *fd);

/* These return a folder's descriptor, or -1 with errno. */
int tree_open(int at, const char *path);
int tree_open_parent(int folder);
int tree_make_like(int at, const char *name, int model); /* with its owner, mode and xattrs */

bool tree_has_entries(int at, const char *path);
/* Whether `folder` and the folder that holds `path` are in one mount. */
bool tree_same_mount(int folder, int at, const char *path);

/* These return 0 or an errno. The first needs little stack, and gives EXDEV where a merge would
 * fail. */
int tree_copy_up(int folder);
/*
 * Moves what is in `from` into `to`, but for files whose names are taken there. Both end with the
 * mode and times that `from` had, also after a failure, so the same call the other way undoes it.
 */
int tree_merge(int from, int to);
/* Renames a folder of ours into another, which the kernel would refuse for a read-only one. */
int tree_publish(int at, const char *name, int to_at, const char *to_path, unsigned flags);
