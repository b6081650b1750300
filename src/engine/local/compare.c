/*
 * The guest may be changing its layer meanwhile, so every name is opened from its folder's
 * descriptor without following a symlink, and only regular files are ever read.
 */
#include "engine/local/compare.h"

#include "base/codec.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/change.h"
#include "engine/local/layers/layer.h"
#include "engine/local/layers/overlay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DEPTH = 64, MAX_TEXT = 8 << 20, MAX_COMPARED = 64 << 20 };

struct layer_walk {
    struct strv skip, read;
    json_t *result;
    struct buf path;
    int64_t files, bytes; /* in the new folder that is being summed up */
    bool summing;
};

static int open_regular(int parent, const char *name)
{
    AUTO_FD int place = parent < 0 ? -1 : openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (place < 0 || fstat(place, &status) < 0 || !S_ISREG(status.st_mode))
        return -1;
    AUTO_FREE char *path = mem_printf("/proc/self/fd/%d", place);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static void read_content(int parent, const char *name, size_t limit, struct buf *out)
{
    AUTO_FD int fd = open_regular(parent, name);
    if (fd >= 0) {
        file_read_fd(fd, limit, out);
    } else {
        ssize_t length = readlinkat(parent, name, buf_reserve(out, PATH_MAX), PATH_MAX);
        buf_commit(out, MAX(length, 0));
    }
}

/* Opening a file for writing is enough to bring it into the machine's layer. */
static bool differs(int upper, int lower, const char *name, const struct stat *now,
                    const struct stat *before)
{
    if (now->st_mode != before->st_mode || now->st_uid != before->st_uid ||
        now->st_gid != before->st_gid)
        return true;
    if (S_ISDIR(now->st_mode))
        return false;
    if (now->st_size != before->st_size || now->st_size > MAX_COMPARED)
        return true;
    AUTO_BUF struct buf old = {0};
    AUTO_BUF struct buf new = {0};
    read_content(lower, name, MAX_COMPARED, &old);
    read_content(upper, name, MAX_COMPARED, &new);
    return old.length != new.length || memcmp(buf_text(&old), buf_text(&new), old.length) != 0;
}

static void add_texts(struct layer_walk *walk, int lower, int upper, const char *name)
{
    AUTO_BUF struct buf before = {0};
    AUTO_BUF struct buf after = {0};
    read_content(lower, name, MAX_TEXT, &before);
    read_content(upper, name, MAX_TEXT, &after);
    changes_add_text(walk->result, walk->path.data, buf_text(&before), buf_text(&after));
}

static void add_change(struct layer_walk *walk, const char *change, const struct stat *status)
{
    bool folder = S_ISDIR(status->st_mode);
    changes_add(walk->result, walk->path.data, change, status->st_mode,
                folder ? walk->bytes : status->st_size, folder ? walk->files : 0);
}

static void walk_folder(struct layer_walk *walk, const struct overlay *now,
                        const struct overlay *before, int depth);

static void walk_new(struct layer_walk *walk, const struct overlay_entry *folder, int depth)
{
    const struct overlay none = {MARKS_OVERLAY, folder->inside.fault};
    if (walk->summing || !changes_sum_up(walk->path.data)) {
        walk_folder(walk, &folder->inside, &none, depth);
        return;
    }
    walk->summing = true;
    walk_folder(walk, &folder->inside, &none, depth);
    walk->summing = false;
    add_change(walk, "added", &folder->status);
    walk->files = walk->bytes = 0;
}

static void walk_entry(struct layer_walk *walk, const struct overlay_entry *now,
                       const struct overlay_entry *before, const char *name, int depth)
{
    int upper = now->exists ? now->holder.fd : -1, lower = before->exists ? before->holder.fd : -1;
    bool enters = now->inside.count && depth < MAX_DEPTH;
    if (strv_contains(&walk->read, walk->path.data)) {
        add_texts(walk, lower, upper, name);
    } else if (!now->exists) {
        if (before->exists)
            add_change(walk, "removed", &before->status);
    } else if (!before->exists && enters) {
        walk_new(walk, now, depth + 1);
    } else if (walk->summing) {
        walk->files++;
        walk->bytes += now->status.st_size;
    } else {
        if (!before->exists || (now->holder.layer != before->holder.layer &&
                                differs(upper, lower, name, &now->status, &before->status)))
            add_change(walk, before->exists ? "modified" : "added", &now->status);
        if (enters)
            walk_folder(walk, &now->inside, &before->inside, depth + 1);
    }
}

/* Only a layer that one side lacks can make a difference. */
static void walk_folder(struct layer_walk *walk, const struct overlay *now,
                        const struct overlay *before, int depth)
{
    AUTO_STRV struct strv names = {0};
    overlay_list(now, before, &names);
    overlay_list(before, now, &names);
    size_t length = walk->path.length;
    EACH (name, names.items, names.count) {
        AUTO_STRUCT(overlay_entry) new = overlay_find(now, *name);
        AUTO_STRUCT(overlay_entry) old = overlay_find(before, *name);
        buf_printf(&walk->path, "/%s", *name);
        if (!strv_contains(&walk->skip, walk->path.data))
            walk_entry(walk, &new, &old, *name, depth);
        buf_truncate(&walk->path, length);
    }
}

static bool add_machine(struct overlay *view, const char *id, bool image_alone, struct error *error)
{
    AUTO_STRUCT(machine_record) machine = {0};
    AUTO_STRV struct strv folders = {0};
    if (!image_alone)
        strv_printf(&folders, "machines/%s", id);
    if (!store_load_machine(".", id, &machine, error) ||
        !layer_stack(image_alone ? &(struct machine_record){machine.image} : &machine, &folders,
                     error))
        return false;
    overlay_add(view, strv_list(&folders), "root");
    errno = *view->fault;
    return !errno || error_errno(error, "cannot read the branch's files");
}

bool compare_machine(const char *id, const json_t *request, json_t *result, struct error *error)
{
    const char *other = record_text(request, "against");
    int fault = 0;
    AUTO_STRUCT(overlay) now = {MARKS_OVERLAY, &fault};
    AUTO_STRUCT(overlay) before = {MARKS_OVERLAY, &fault};
    AUTO_FD int lock = layer_lock_store(false, error);
    if (lock < 0 || !add_machine(&now, id, false, error) ||
        !add_machine(&before, text_or(other, id), !other, error))
        return false;
    struct layer_walk walk = {.result = result};
    record_unpack_list(json_object_get(request, "skip"), &walk.skip);
    record_unpack_list(json_object_get(request, "read"), &walk.read);
    json_object_update_new(result, changes_new());
    walk_folder(&walk, &now, &before, 0);
    strv_free(&walk.skip);
    strv_free(&walk.read);
    buf_free(&walk.path);
    return true;
}
