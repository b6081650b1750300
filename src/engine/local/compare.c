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
#include "engine/local/common/store.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MAX_DEPTH = 64, MAX_TEXT = 8 << 20, MAX_COMPARED = 64 << 20 };

/* One folder in each of the image's layers that has a part in it, topmost first. */
struct image_folders {
    int *fds;
    size_t count;
};

struct layer_walk {
    struct strv skip, read;
    json_t *result;
    struct buf path;
    int64_t files, bytes; /* in the new folder that is being summed up */
    bool summing;
};

static void image_folders_free(struct image_folders *layers)
{
    EACH (fd, layers->fds, layers->count)
        close(*fd);
    free(layers->fds);
}

static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int open_regular(int parent, const char *name)
{
    AUTO_FD int place = parent < 0 ? -1 : openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (place < 0 || fstat(place, &status) < 0 || !S_ISREG(status.st_mode))
        return -1;
    AUTO_FREE char *path = mem_printf("/proc/self/fd/%d", place);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool is_whiteout(const struct stat *status)
{
    return S_ISCHR(status->st_mode) && !status->st_rdev;
}

static bool is_opaque(int folder)
{
    char value = 0;
    return fgetxattr(folder, "user.overlay.opaque", &value, 1) == 1 && value == 'y';
}

/* The layer's folder that has the name, or -1. For a folder, `below` gets its parts. */
static int find_in_image(const struct image_folders *layers, const char *name, struct stat *status,
                         struct image_folders *below)
{
    int found = -1;
    struct stat own;
    EACH (layer, layers->fds, layers->count) {
        if (fstatat(*layer, name, &own, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        if (found < 0 && !is_whiteout(&own)) {
            found = *layer;
            *status = own;
        }
        int folder = open_folder(*layer, name);
        if (folder >= 0)
            ARRAY_PUSH(below->fds, below->count) = folder;
        if (folder < 0 || is_opaque(folder))
            break;
    }
    return found;
}

static void list_folder(int fd, struct strv *names)
{
    AUTO_FREE char *path = mem_printf("/proc/self/fd/%d", fd);
    file_list(path, names);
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

static void walk_folder(struct layer_walk *walk, int upper, const struct image_folders *layers,
                        bool hides, int depth);

static void walk_new(struct layer_walk *walk, int folder, const struct stat *now, int depth)
{
    const struct image_folders none = {0};
    if (walk->summing || !changes_sum_up(walk->path.data)) {
        walk_folder(walk, folder, &none, false, depth);
        return;
    }
    walk->summing = true;
    walk_folder(walk, folder, &none, false, depth);
    walk->summing = false;
    add_change(walk, "added", now);
    walk->files = walk->bytes = 0;
}

static void walk_entry(struct layer_walk *walk, int upper, const struct image_folders *layers,
                       const char *name, bool hides, int depth)
{
    AUTO_STRUCT(image_folders) below = {0};
    struct stat now, before = {0};
    int lower = find_in_image(layers, name, &before, &below);
    bool exists = fstatat(upper, name, &now, AT_SYMLINK_NOFOLLOW) == 0 && !is_whiteout(&now);
    AUTO_FD int folder = exists && depth < MAX_DEPTH ? open_folder(upper, name) : -1;
    if (strv_contains(&walk->read, walk->path.data)) {
        add_texts(walk, lower, upper, name);
    } else if (!exists) {
        if (lower >= 0)
            add_change(walk, "removed", &before);
    } else if (lower < 0 && folder >= 0) {
        walk_new(walk, folder, &now, depth + 1);
    } else if (walk->summing) {
        walk->files++;
        walk->bytes += now.st_size;
    } else {
        if (lower < 0 || differs(upper, lower, name, &now, &before))
            add_change(walk, lower < 0 ? "added" : "modified", &now);
        if (folder >= 0)
            walk_folder(walk, folder, &below, hides || is_opaque(folder), depth + 1);
    }
}

/* With `hides` the folder is opaque, so the image's names that it lacks count as removed. */
static void walk_folder(struct layer_walk *walk, int upper, const struct image_folders *layers,
                        bool hides, int depth)
{
    AUTO_STRV struct strv names = {0};
    list_folder(upper, &names);
    for (size_t i = 0; hides && i < layers->count; i++)
        list_folder(layers->fds[i], &names);
    strv_sort(&names, 0);
    size_t length = walk->path.length;
    for (size_t i = 0; i < names.count; i++) {
        buf_printf(&walk->path, "/%s", names.items[i]);
        if (!(i && text_equal(names.items[i], names.items[i - 1])) &&
            !strv_contains(&walk->skip, walk->path.data))
            walk_entry(walk, upper, layers, names.items[i], hides, depth);
        buf_truncate(&walk->path, length);
    }
}

bool compare_machine(const char *id, const json_t *request, json_t *result, struct error *error)
{
    AUTO_FREE char *image = store_machine_image(".", id, error);
    AUTO_STRV struct strv images = {0};
    if (!image || !store_layers(".", image, &images, error))
        return false;
    AUTO_STRUCT(image_folders) layers = {0};
    EACH (name, images.items, images.count) {
        AUTO_FREE char *root = mem_printf("images/%s/root", *name);
        if ((ARRAY_PUSH(layers.fds, layers.count) = open_folder(AT_FDCWD, root)) < 0)
            return error_errno(error, "cannot read %s", root);
    }
    AUTO_FREE char *path = mem_printf("machines/%s/upper", id);
    AUTO_FD int upper = open_folder(AT_FDCWD, path);
    struct layer_walk walk = {.result = result};
    record_unpack_list(json_object_get(request, "skip"), &walk.skip);
    record_unpack_list(json_object_get(request, "read"), &walk.read);
    json_object_update_new(result, changes_new());
    if (upper >= 0) /* else it has never run */
        walk_folder(&walk, upper, &layers, false, 0);
    strv_free(&walk.skip);
    strv_free(&walk.read);
    buf_free(&walk.path);
    return true;
}
