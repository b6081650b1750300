/*
 * One name in a layer: a file, a folder without its content, or a mark that hides what lies below.
 * These need the outer user namespace. They follow no symlink, and on failure leave errno.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* The deepest folder that is copied. No path that a program can spell is deeper. */
enum { NODE_MAX_DEPTH = 2048 };

/*
 * Layers for the kernel have its marks. Container storage holds those as data, so its layers have
 * marks of their own, and are flattened before use.
 */
enum marks { MARKS_OVERLAY, MARKS_STORAGE };

int node_open_folder(int parent, const char *name);
bool node_is_whiteout(enum marks marks, const struct stat *status);
bool node_is_opaque(enum marks marks, int folder);
bool node_make_whiteout(enum marks marks, int folder, const char *name);
bool node_make_opaque(enum marks marks, int folder);

/*
 * Copies all but the marks, and sets *status to the source's from before the copy. A guest may be
 * writing to it: whatever write the copy misses gives the source a later ctime.
 */
bool node_copy(enum marks marks, int from, const char *name, int to, const char *new_name,
               struct stat *status);
bool node_set_times(int folder, const struct stat *status); /* once it has been filled */
