#include "oci/tree.h"

#include "base/strv.h"
#include "base/text.h"

#include <search.h>

enum { MOST_SYMLINKS = 40, MOST_DEPTH = 1000 };

static int compare(const void *a, const void *b)
{
    return strcmp(((const struct tree_node *)a)->name, ((const struct tree_node *)b)->name);
}

static void free_node(void *pointer)
{
    struct tree_node *node = pointer;
    tree_clear(node);
    free(node->name);
    free(node);
}

void tree_clear(struct tree_node *folder)
{
    tdestroy(folder->children, free_node);
    folder->children = NULL;
}

struct tree_node *tree_child(struct tree_node *folder, const char *name)
{
    struct tree_node **found = tfind(&(struct tree_node){(char *)name}, &folder->children, compare);
    return found ? *found : NULL;
}

struct tree_node *tree_put(struct tree_node *folder, const char *name, bool is_folder, int layer)
{
    struct tree_node *node = tree_child(folder, name);
    if (!node) {
        node = mem_alloc(sizeof *node);
        *node = (struct tree_node){mem_strdup(name), folder};
        if (!tsearch(node, &folder->children, compare))
            abort();
    } else if (!is_folder || !node->is_folder) {
        tree_clear(node);
        node->file = NULL;
    }
    node->is_folder = is_folder;
    for (struct tree_node *above = node; above && above->layer != layer; above = above->parent)
        above->layer = layer;
    return node;
}

struct lookup {
    struct tree_node *root;
    int layer; /* that makes missing folders; 0 for none */
    int symlinks;
};

static int depth_of(const struct tree_node *node)
{
    int depth = 0;
    while ((node = node->parent))
        depth++;
    return depth;
}

static struct tree_node *look_up(struct lookup *lookup, struct tree_node *node, const char *path,
                                 bool follow)
{
    AUTO_STRV struct strv parts = strv_pieces(path, "/");
    node = *path == '/' ? lookup->root : node;
    for (size_t i = 0; node && i < parts.count; i++) {
        const char *part = parts.items[i];
        if (text_equal(part, "..") && node->parent)
            node = node->parent;
        if (text_equal(part, ".") || text_equal(part, ".."))
            continue;
        struct tree_node *next = tree_child(node, part);
        const char *target = next && next->file ? next->file->target : NULL;
        if (target && (follow || i + 1 < parts.count)) {
            AUTO_FREE char *copy = mem_strdup(target);
            next = ++lookup->symlinks > MOST_SYMLINKS ? NULL : look_up(lookup, node, copy, true);
        } else if (lookup->layer && (!next || !next->is_folder)) {
            next = depth_of(node) < MOST_DEPTH ? tree_put(node, part, true, lookup->layer) : NULL;
        }
        node = next;
    }
    return node;
}

struct tree_node *tree_find(struct tree_node *root, const char *path, bool follow)
{
    return look_up(&(struct lookup){root}, root, path, follow);
}

struct tree_node *tree_make_folder(struct tree_node *root, const char *path, int layer)
{
    struct tree_node *folder = look_up(&(struct lookup){root, layer}, root, path, true);
    return folder && depth_of(folder) < MOST_DEPTH ? folder : NULL;
}

struct children {
    struct tree_node **items;
    size_t count;
};

static void add_child(const void *slot, VISIT order, void *user)
{
    struct children *children = user;
    if (order == postorder || order == leaf)
        ARRAY_PUSH(children->items, children->count) = *(struct tree_node *const *)slot;
}

static struct children children_of(const struct tree_node *folder)
{
    struct children children = {0};
    twalk_r(folder->children, add_child, &children);
    return children;
}

void tree_hide(struct tree_node *folder, const char *name, int layer)
{
    struct tree_node *node = tree_child(folder, name);
    if (node && node->layer == layer) {
        tree_hide_all(node, layer);
    } else if (node) {
        tdelete(node, &folder->children, compare);
        free_node(node);
    }
}

void tree_hide_all(struct tree_node *folder, int layer)
{
    struct children children = children_of(folder);
    EACH (child, children.items, children.count)
        tree_hide(folder, (*child)->name, layer);
    free(children.items);
}

void tree_rename(struct tree_node *node, const char *name)
{
    tdelete(node, &node->parent->children, compare);
    mem_replace(&node->name, name);
    if (!tsearch(node, &node->parent->children, compare))
        abort();
}

bool tree_walk(struct tree_node *node, bool (*visit)(struct tree_node *node, void *user),
               void *user)
{
    bool ok = visit(node, user);
    struct children children = children_of(node);
    EACH (child, children.items, children.count)
        ok = ok && tree_walk(*child, visit, user);
    free(children.items);
    return ok;
}

static bool link_name(struct tree_node *node, void *user UNUSED)
{
    if (!node->is_folder)
        ARRAY_PUSH(node->file->names, node->file->name_count) = node;
    return true;
}

void tree_link_names(struct tree_node *root)
{
    tree_walk(root, link_name, NULL);
}

static void add_path(const struct tree_node *node, struct buf *path)
{
    if (node->parent)
        add_path(node->parent, path);
    buf_printf(path, "%s%s", node->parent ? "/" : ".", text_or(node->name, ""));
}

char *tree_path(const struct tree_node *node)
{
    AUTO_BUF struct buf path = {0};
    add_path(node, &path);
    return buf_take(&path);
}
