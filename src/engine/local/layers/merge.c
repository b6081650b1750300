#include "engine/local/layers/merge.h"

#include "base/codec.h"
#include "base/file.h"
#include "base/text.h"
#include "engine/local/layers/overlay.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

struct merge {
    int links; /* a folder with a name for each file that has several, by its source's inode */
    bool unknown_below; /* as a host folder is */
};

static enum marks marks_of(const char *part)
{
    return text_equal(part, "storage") ? MARKS_STORAGE : MARKS_OVERLAY;
}

static bool copy_file(const struct merge *merge, const struct overlay_entry *entry, int to,
                      const char *name)
{
    bool linked = entry->status.st_nlink > 1;
    AUTO_FREE char *link = mem_printf("%" PRIx64 "-%" PRIx64, (uint64_t)entry->status.st_dev,
                                      (uint64_t)entry->status.st_ino);
    return (linked && linkat(merge->links, link, to, name, 0) == 0) ||
           (node_copy(entry->inside.marks, entry->holder.fd, name, to, name, &(struct stat){0}) &&
            (!linked || linkat(to, name, merge->links, link, 0) == 0));
}

static bool merge_folder(struct merge merge, const struct overlay *view,
                         const struct overlay *below, int to, int depth);

static bool merge_name(struct merge merge, const struct overlay *view, const struct overlay *below,
                       int to, const char *name, int depth)
{
    AUTO_STRUCT(overlay_entry) entry = overlay_find(view, name);
    if (entry.exists && !S_ISDIR(entry.status.st_mode))
        return copy_file(&merge, &entry, to, name);
    AUTO_STRUCT(overlay_entry) hidden = overlay_find(below, name);
    bool hides = merge.unknown_below || hidden.exists;
    if (!entry.exists)
        return !hides || node_make_whiteout(view->marks, to, name);
    if (!node_copy(view->marks, entry.holder.fd, name, to, name, &entry.status))
        return false;
    AUTO_FD int inside = node_open_folder(to, name);
    const struct overlay nothing = {view->marks, view->fault};
    bool opaque = entry.inside.opaque;
    merge.unknown_below &= !opaque;
    return inside >= 0 && (!opaque || !hides || node_make_opaque(view->marks, inside)) &&
           merge_folder(merge, &entry.inside, opaque ? &nothing : &hidden.inside, inside,
                        depth + 1) &&
           node_set_times(inside, &entry.status);
}

static bool merge_folder(struct merge merge, const struct overlay *view,
                         const struct overlay *below, int to, int depth)
{
    AUTO_STRV struct strv names = {0};
    overlay_list(view, NULL, &names);
    errno = ENAMETOOLONG;
    bool ok = depth <= NODE_MAX_DEPTH;
    EACH (name, names.items, names.count)
        ok = ok && merge_name(merge, view, below, to, *name, depth);
    return ok;
}

static bool merge_part(int links, const char *const *folders, const char *const *below_folders,
                       const char *part, int to)
{
    int fault = 0;
    AUTO_STRUCT(overlay) view = {marks_of(part), &fault};
    AUTO_STRUCT(overlay) below = {marks_of(part), &fault};
    overlay_add(&view, folders, part);
    overlay_add(&below, below_folders, part);
    struct stat status;
    if (view.count && !node_copy(view.marks, view.parts[0].fd, ".", to, part, &status))
        return false;
    AUTO_FD int top = view.count ? node_open_folder(to, part) : -1;
    struct merge merge = {links, text_equal(part, "mounts")};
    if (view.count &&
        (top < 0 || !merge_folder(merge, &view, &below, top, 0) || !node_set_times(top, &status)))
        return false;
    errno = fault;
    return !fault;
}

bool merge_layers(const char *const *folders, const char *const *below, const char *const *parts,
                  const char *to, struct error *error)
{
    AUTO_FREE char *links_path = mem_printf("%s/links", to);
    if (!file_make_dirs(links_path, 0700, error))
        return false;
    AUTO_FD int layer = open(to, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_FD int links = node_open_folder(AT_FDCWD, links_path);
    bool ok = layer >= 0 && links >= 0;
    for (; ok && *parts; parts++)
        ok = merge_part(links, folders, below, *parts, layer);
    return ok ? file_remove_tree(links_path, error)
              : error_errno(error, "cannot copy the branch's files");
}

/* Under a folder that merges, a file or a whiteout stays: it hides the layers below it. */
static bool prune_folder(const struct overlay *lower, const struct overlay *upper, int depth,
                         struct error *error)
{
    AUTO_STRV struct strv names = {0};
    if (lower->count && depth <= NODE_MAX_DEPTH)
        overlay_list(upper, NULL, &names);
    EACH (name, names.items, names.count) {
        AUTO_STRUCT(overlay_entry) hidden = overlay_find(lower, *name);
        AUTO_STRUCT(overlay_entry) hiding = overlay_find(upper, *name);
        if (*upper->fault || hidden.holder.fd < 0)
            continue;
        AUTO_FREE char *path = mem_printf("/proc/self/fd/%d/%s", hidden.holder.fd, *name);
        if (hiding.inside.opaque ? !file_remove_tree(path, error)
                                 : !prune_folder(&hidden.inside, &hiding.inside, depth + 1, error))
            return false;
    }
    return true;
}

bool merge_prune(const char *lower_folder, const char *upper_folder, struct error *error)
{
    int fault = 0;
    EACH_OF (part, "root", "mounts", "storage") {
        AUTO_STRUCT(overlay) lower = {marks_of(*part), &fault};
        AUTO_STRUCT(overlay) upper = {marks_of(*part), &fault};
        overlay_add(&lower, LIST(lower_folder), *part);
        overlay_add(&upper, LIST(upper_folder), *part);
        if (!prune_folder(&lower, &upper, 0, error))
            return false;
    }
    errno = fault;
    return !fault || error_errno(error, "cannot read %s", upper_folder);
}
