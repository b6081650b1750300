#include "engine/local/layers/scan.h"

#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <time.h>

enum { MOST_FILES = 20000000, SECOND_NS = 1000000000, TICK_NS = 25000000 };
#define STORED_BYTES offsetof(struct scanned, name)

struct scan {
    enum marks marks;
    dev_t device;
    int64_t began_ns;
    size_t files;
    struct error *error;
};

int64_t scan_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (now.tv_sec * SECOND_NS) + now.tv_nsec;
}

/* Some filesystems keep whole seconds. */
struct scan_stamp scan_stamp(const struct stat *status, dev_t usual, int64_t now_ns)
{
    int64_t changed = (status->st_ctim.tv_sec * SECOND_NS) + status->st_ctim.tv_nsec;
    return (struct scan_stamp){
        status->st_dev == usual ? 0 : status->st_dev, status->st_ino, changed, status->st_size,
        now_ns - changed > TICK_NS + (status->st_ctim.tv_nsec ? 0 : SECOND_NS)};
}

bool scan_is_current(const struct scan_stamp *old, const struct scan_stamp *now)
{
    return old->settled && old->device == now->device && old->inode == now->inode &&
           old->changed_ns == now->changed_ns && old->size == now->size;
}

const char *scan_source_name(const struct scanned *part)
{
    return text_equal(part->name, "root") ? "upper" : part->name;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct scanned *)a)->name, ((const struct scanned *)b)->name);
}

const struct scanned *scan_child(const struct scanned *folder, const char *name)
{
    return folder && folder->count
               ? bsearch(&(struct scanned){.name = (char *)name}, folder->children, folder->count,
                         sizeof *folder, by_name)
               : NULL;
}

static bool has_vanished(void)
{
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
}

static bool add_child(struct scan *scan, int parent, struct scanned *folder, const char *name)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return has_vanished() || error_errno(scan->error, "cannot read the branch's files");
    ARRAY_PUSH(folder->children, folder->count) =
        (struct scanned){scan_stamp(&status, scan->device, scan->began_ns),
                         status.st_blocks * 512,
                         S_ISDIR(status.st_mode),
                         .whiteout = node_is_whiteout(scan->marks, &status),
                         .linked = !S_ISDIR(status.st_mode) && status.st_nlink > 1,
                         .name = mem_strdup(name)};
    return ++scan->files <= MOST_FILES ||
           error_set(scan->error, "Stop it first.", "the branch has over %d files of its own",
                     MOST_FILES);
}

/* `mounts` holds folders of ours, each with an overlay's "upper" and its "work". */
static bool scan_folder(struct scan *scan, int parent, const char *name, struct scanned *folder,
                        int depth, bool in_mounts)
{
    if (depth > NODE_MAX_DEPTH)
        return error_set(scan->error, "Remove it.", "the branch has a folder over %d levels deep",
                         NODE_MAX_DEPTH);
    int fd = node_open_folder(parent, name);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        return has_vanished() || error_errno(scan->error, "cannot read the branch's files");
    folder->opaque = scan->marks == MARKS_OVERLAY && node_is_opaque(scan->marks, fd);
    bool ok = true;
    for (const struct dirent *entry; ok && (errno = 0, entry = readdir(listing));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..") &&
            !(in_mounts && depth == 1 && text_equal(entry->d_name, "work")))
            ok = add_child(scan, fd, folder, entry->d_name);
    if (ok && errno && !has_vanished())
        ok = error_errno(scan->error, "cannot list the branch's files");
    if (folder->count)
        qsort(folder->children, folder->count, sizeof *folder, by_name);
    EACH (child, folder->children, folder->count)
        if (ok && child->folder)
            ok = scan_folder(scan, fd, child->name, child, depth + 1, in_mounts);
    closedir(listing);
    return ok;
}

bool scan_machine(int machine, enum marks marks, struct scanned *top, struct error *error)
{
    struct stat status;
    if (fstat(machine, &status) < 0)
        return error_errno(error, "cannot read the branch's files");
    struct scan scan = {marks, status.st_dev, scan_now(), .error = error};
    *top = (struct scanned){.folder = true};
    bool ok = marks == MARKS_STORAGE ? add_child(&scan, machine, top, "storage")
                                     : add_child(&scan, machine, top, "mounts") &&
                                           add_child(&scan, machine, top, "upper");
    EACH (part, top->children, top->count) {
        ok = ok &&
             scan_folder(&scan, machine, part->name, part, 0, text_equal(part->name, "mounts"));
        if (text_equal(part->name, "upper"))
            mem_replace(&part->name, "root");
    }
    return ok;
}

void scanned_free(struct scanned *node)
{
    EACH (child, node->children, node->count)
        scanned_free(child);
    free(node->children);
    free(node->name);
    *node = (struct scanned){0};
}

void scan_pack(const struct scanned *top, struct buf *out)
{
    const char *name = text_or(top->name, "");
    buf_add(out, top, STORED_BYTES);
    buf_add(out, name, strlen(name) + 1);
    EACH (child, top->children, top->count)
        scan_pack(child, out);
}

static bool unpack_node(const char **at, const char *end, struct scanned *node)
{
    const char *name_end = (size_t)(end - *at) > STORED_BYTES
                               ? memchr(*at + STORED_BYTES, '\0', end - *at - STORED_BYTES)
                               : NULL;
    if (!name_end)
        return false;
    memcpy(node, *at, STORED_BYTES);
    node->name = mem_strdup(*at + STORED_BYTES);
    *at = name_end + 1;
    bool ok = node->count <= (size_t)(end - *at) / STORED_BYTES;
    node->children = ok && node->count ? mem_alloc(node->count * sizeof *node) : NULL;
    EACH (child, node->children, node->count)
        ok = ok && unpack_node(at, end, child);
    return ok;
}

bool scan_unpack(const char *bytes, size_t length, struct scanned *top)
{
    const char *end = bytes + length;
    if (unpack_node(&bytes, end, top) && bytes == end)
        return true;
    scanned_free(top);
    return false;
}
