#include "engine/local/layers/overlay.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void note_fault(const struct overlay *view)
{
    if (errno != ENOENT)
        *view->fault = errno;
}

char *overlay_path(const char *folder, const char *part)
{
    bool is_upper = text_starts(folder, "machines/") && text_equal(part, "root");
    return mem_printf("%s/%s", folder, is_upper ? "upper" : part);
}

void overlay_add(struct overlay *view, const char *const *folders, const char *part)
{
    for (; *folders; folders++) {
        AUTO_FREE char *path = overlay_path(*folders, part);
        int fd = node_open_folder(AT_FDCWD, path);
        if (fd < 0)
            note_fault(view);
        else
            ARRAY_PUSH(view->parts, view->count) =
                (struct overlay_part){fd, text_hash(path, strlen(path))};
    }
}

void overlay_free(struct overlay *view)
{
    EACH (part, view->parts, view->count)
        close(part->fd);
    free(view->parts);
}

static bool has_layer(const struct overlay *view, uint64_t layer)
{
    EACH (part, view->parts, view->count)
        if (part->layer == layer)
            return true;
    return false;
}

void overlay_list(const struct overlay *view, const struct overlay *except, struct strv *names)
{
    EACH (part, view->parts, view->count) {
        AUTO_FREE char *path = mem_printf("/proc/self/fd/%d", part->fd);
        if (!(except && has_layer(except, part->layer)) && !file_list(path, names))
            note_fault(view);
    }
    strv_sort(names, 0);
    size_t kept = 0;
    EACH (name, names->items, names->count) {
        char *own = *name;
        *name = NULL;
        if (kept && text_equal(own, names->items[kept - 1]))
            free(own);
        else
            names->items[kept++] = own;
    }
    names->count = kept;
}

struct overlay_entry overlay_find(const struct overlay *view, const char *name)
{
    struct overlay_entry entry = {.holder = {-1}, .inside = {view->marks, view->fault}};
    struct overlay *inside = &entry.inside;
    for (size_t i = 0; i < view->count && !inside->opaque; i++) {
        struct overlay_part part = view->parts[i];
        struct stat status;
        if (fstatat(part.fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0) {
            note_fault(view);
            continue;
        }
        if (entry.holder.fd < 0) {
            entry.whiteout = node_is_whiteout(view->marks, &status);
            entry.exists = !entry.whiteout;
            entry.holder = part;
            entry.status = status;
        }
        int folder = S_ISDIR(status.st_mode) ? node_open_folder(part.fd, name) : -1;
        if (folder >= 0)
            ARRAY_PUSH(inside->parts, inside->count) = (struct overlay_part){folder, part.layer};
        else if (S_ISDIR(status.st_mode))
            note_fault(view);
        inside->opaque = folder < 0 || node_is_opaque(view->marks, folder);
    }
    return entry;
}

void overlay_entry_free(struct overlay_entry *entry)
{
    overlay_free(&entry->inside);
}
