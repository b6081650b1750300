#include "preload/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each level of a walk takes two descriptors and a listing, on the stack of someone else's thread.
 */
enum { MAX_DEPTH = 128, LISTING_SIZE = 1024, XATTR_SIZE = 4096, DRAIN_PASSES = 3 };

struct listing {
    int folder;
    long used, size; /* size is negative after an error */
    _Alignas(struct dirent64) char bytes[LISTING_SIZE];
};

static bool is_dots(const char *name)
{
    return name[0] == '.' && (!name[1] || (name[1] == '.' && !name[2]));
}

/* NULL at the end. */
static const char *next_name(struct listing *listing)
{
    for (;;) {
        if (listing->used == listing->size) {
            listing->used = 0;
            listing->size = syscall(SYS_getdents64, listing->folder, listing->bytes, LISTING_SIZE);
        }
        if (listing->size <= 0)
            return NULL;
        const struct dirent64 *entry = (const void *)(listing->bytes + listing->used);
        listing->used += entry->d_reclen;
        if (!is_dots(entry->d_name))
            return entry->d_name;
    }
}

void tree_close(const int *fd)
{
    if (*fd >= 0)
        syscall(SYS_close, *fd);
}

int tree_open(int at, const char *path)
{
    return syscall(SYS_openat, at, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int tree_open_parent(int folder)
{
    return syscall(SYS_openat, folder, "..", O_PATH | O_CLOEXEC);
}

int tree_make(int at, const char *name)
{
    return syscall(SYS_mkdirat, at, name, S_IRWXU) < 0 ? -1 : tree_open(at, name);
}

/* The kernel compares the two mounts before it notices that "." cannot be renamed. */
bool tree_same_mount(int folder, int at, const char *path)
{
    return syscall(SYS_renameat2, folder, ".", at, path, 0) < 0 && errno == EBUSY;
}

static bool get_status(int folder, struct statx *status)
{
    return syscall(SYS_statx, folder, "", AT_EMPTY_PATH, STATX_BASIC_STATS, status) == 0;
}

/* A label that only the system may set stays as the copy got it. */
__attribute__((noinline)) static bool copy_xattrs(int source, int copy)
{
    /* It may have inherited these from the folder that it was made in. */
    syscall(SYS_fremovexattr, copy, "system.posix_acl_access");
    syscall(SYS_fremovexattr, copy, "system.posix_acl_default");
    char names[XATTR_SIZE], value[XATTR_SIZE];
    long length = syscall(SYS_flistxattr, source, names, sizeof names);
    if (length < 0)
        return errno == ENOTSUP;
    for (long i = 0; i < length; i++) {
        if (i && names[i - 1])
            continue;
        long size = syscall(SYS_fgetxattr, source, names + i, value, sizeof value);
        if ((size < 0 || syscall(SYS_fsetxattr, copy, names + i, value, size, 0) < 0) &&
            errno != EPERM && errno != EACCES && errno != ENOTSUP)
            return false;
    }
    return true;
}

/* The copy stays open to its owner until it has been drained into. */
static bool copy_rights(int source, int copy)
{
    struct statx status;
    return get_status(source, &status) &&
           syscall(SYS_fchown, copy, status.stx_uid, status.stx_gid) == 0 &&
           copy_xattrs(source, copy) &&
           syscall(SYS_fchmod, copy, (status.stx_mode & ALLPERMS) | S_IRWXU) == 0;
}

static int link_folder(int source, int copy, int depth);

static int link_entry(int source, int copy, const char *name, int depth)
{
    TREE_FD int folder = tree_open(source, name);
    if (folder >= 0) {
        TREE_FD int made = tree_make(copy, name);
        return made < 0 ? errno : link_folder(folder, made, depth + 1);
    }
    if (errno == ENOTDIR && syscall(SYS_linkat, source, name, copy, name, 0) == 0)
        return 0;
    return errno == ENOENT ? 0 : errno;
}

static int link_folder(int source, int copy, int depth)
{
    if (depth > MAX_DEPTH || !tree_same_mount(source, copy, "."))
        return EXDEV;
    if (!copy_rights(source, copy))
        return errno;
    struct listing listing = {source};
    for (const char *name; (name = next_name(&listing));) {
        int error = link_entry(source, copy, name, depth);
        if (error)
            return error;
    }
    return listing.size < 0 ? errno : 0;
}

int tree_link(int source, int copy)
{
    return link_folder(source, copy, 0);
}

/* The link goes first, since renaming a file over another link to itself does nothing. */
static void drain_entry(int source, int copy, const char *name)
{
    TREE_FD int folder = tree_open(source, name);
    bool exists = folder >= 0 || errno != ENOENT;
    TREE_FD int twin = folder < 0 ? -1 : tree_open(copy, name);
    if (twin >= 0) {
        tree_drain(source, name, folder, twin);
    } else if (exists) {
        syscall(SYS_unlinkat, copy, name, 0);
        if (syscall(SYS_renameat2, source, name, copy, name, 0) < 0)
            syscall(SYS_linkat, source, name, copy, name, 0);
    }
}

void tree_drain(int at, const char *path, int source, int copy)
{
    struct statx status;
    if (!get_status(source, &status))
        return;
    syscall(SYS_fchmod, source, (status.stx_mode & ALLPERMS) | S_IRWXU);
    for (int pass = 0; pass < DRAIN_PASSES; pass++) {
        struct listing listing = {source};
        syscall(SYS_lseek, source, 0L, SEEK_SET);
        for (const char *name; (name = next_name(&listing));)
            drain_entry(source, copy, name);
        if (syscall(SYS_unlinkat, at, path, AT_REMOVEDIR) == 0 || errno != ENOTEMPTY)
            break;
    }
    const struct timespec times[] = {{status.stx_atime.tv_sec, status.stx_atime.tv_nsec},
                                     {status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec}};
    syscall(SYS_utimensat, copy, NULL, times, 0);
    syscall(SYS_fchmod, copy, status.stx_mode & ALLPERMS);
}

void tree_remove(int at, const char *name)
{
    /* Without opening it, in case it is descriptors that have run out. */
    if (syscall(SYS_unlinkat, at, name, 0) == 0 ||
        syscall(SYS_unlinkat, at, name, AT_REMOVEDIR) == 0)
        return;
    TREE_FD int folder = tree_open(at, name);
    struct listing listing = {folder};
    for (const char *inner; (inner = next_name(&listing));)
        tree_remove(folder, inner);
    syscall(SYS_unlinkat, at, name, AT_REMOVEDIR);
}
