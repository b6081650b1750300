/*
 * An image's files as its layers leave them, in memory: their names, and which entry of which layer
 * each comes from. No path in a layer can lead out of it, and nothing here touches the disk.
 */
#pragma once

#include "base/buf.h"

#include <archive_entry.h>

/* What hard links share. It belongs to whoever fills the tree. */
struct tree_file {
    struct archive_entry *header; /* only of a folder */
    char *target;                 /* only of a symlink */
    struct tree_node **names;     /* in the end; see tree_link_names() */
    size_t name_count;
};

struct tree_node {
    char *name;
    struct tree_node *parent;
    void *children; /* tsearch()'s */
    bool is_folder;
    int layer;              /* the last that named it, or anything below it */
    struct tree_file *file; /* NULL for a folder that no layer describes */
};

void tree_clear(struct tree_node *folder); /* frees all that is below it */

/* Follows symlinks as the image would, the last one too with `follow`. NULL if it is not there. */
struct tree_node *tree_find(struct tree_node *root, const char *path, bool follow);
/* The same for a folder, which is made if need be. NULL if the path is too deep or loops. */
struct tree_node *tree_make_folder(struct tree_node *root, const char *path, int layer);

struct tree_node *tree_child(struct tree_node *folder, const char *name);
/* Replaces what has that name, but a folder keeps what is in the folder that it replaces. */
struct tree_node *tree_put(struct tree_node *folder, const char *name, bool is_folder, int layer);
/* Whiteouts. They hide only what earlier layers than `layer` put there. */
void tree_hide(struct tree_node *folder, const char *name, int layer);
void tree_hide_all(struct tree_node *folder, int layer);
void tree_rename(struct tree_node *node, const char *name); /* to one that its folder lacks */

/* Each folder comes before what is in it. Stops when `visit` returns false, and says so. */
bool tree_walk(struct tree_node *node, bool (*visit)(struct tree_node *node, void *user),
               void *user);
void tree_link_names(struct tree_node *root);  /* once the tree is final */
char *tree_path(const struct tree_node *node); /* "./usr/bin"; the caller frees it */
