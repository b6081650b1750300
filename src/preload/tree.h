/* The walks of move.h, over folders' descriptors. None follows a symlink or enters another mount.
 */
#pragma once

#include <stdbool.h>

#define TREE_FD __attribute__((cleanup(tree_close)))
void tree_close(const int *fd);

/* These return a folder's descriptor, or -1 with errno. */
int tree_open(int at, const char *path);
int tree_open_parent(int folder);
int tree_make(int at, const char *name);

/* Whether `folder` and the folder that holds `path` are in one mount. */
bool tree_same_mount(int folder, int at, const char *path);

/* Fills the empty `copy` with folders like those of `source`, and links. Returns 0 or an errno. */
int tree_link(int source, int copy);
/* Moves all that is in `source` over its link in `copy`, and removes `source`, which `path` names.
 */
void tree_drain(int at, const char *path, int source, int copy);
void tree_remove(int at, const char *name); /* for a copy that is not needed after all */
