#include "preload/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_DEPTH = 256,    /* each level takes two descriptors */
    COPY_UP_DEPTH = 16, /* on the caller's stack; the merge copies up what lies deeper */
    LISTING_SIZE = 512,
    XATTR_SIZE = 4096,
    MERGE_PASSES = 2,
};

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

bool tree_has_entries(int at, const char *path)
{
    TREE_FD int folder = tree_open(at, path);
    struct listing listing = {folder};
    return next_name(&listing);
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

/* Some sandboxes kill a program that calls chown(). A group that we are not in is given up. */
static bool copy_owner(const struct statx *model, int folder)
{
    struct statx own;
    if (!get_status(folder, &own))
        return false;
    return (own.stx_uid == model->stx_uid && own.stx_gid == model->stx_gid) ||
           syscall(SYS_fchown, folder, model->stx_uid, model->stx_gid) == 0 ||
           own.stx_uid == model->stx_uid;
}

int tree_make_like(int at, const char *name, int model)
{
    struct statx status;
    if (!get_status(model, &status) || syscall(SYS_mkdirat, at, name, S_IRWXU) < 0)
        return -1;
    int made = tree_open(at, name);
    if (made >= 0 && copy_owner(&status, made) && copy_xattrs(model, made) &&
        syscall(SYS_fchmod, made, status.stx_mode & ALLPERMS) == 0)
        return made;
    int error = errno;
    tree_close(&made);
    syscall(SYS_unlinkat, at, name, AT_REMOVEDIR);
    errno = error;
    return -1;
}

/* Setting a file's access time is the most harmless thing that makes overlayfs copy it up. */
static int copy_up(int folder, int depth)
{
    static const struct timespec times[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}};
    struct statx status;
    long user = syscall(SYS_geteuid);
    if (!get_status(folder, &status) || (user && status.stx_uid != user))
        return EXDEV;
    struct listing listing = {folder};
    int error = 0;
    for (const char *name; !error && (name = next_name(&listing));) {
        TREE_FD int inner = tree_open(folder, name);
        if (inner >= 0 ? !tree_same_mount(inner, folder, ".") : errno != ENOTDIR && errno != ENOENT)
            error = EXDEV;
        else if (inner >= 0 && depth < COPY_UP_DEPTH)
            error = copy_up(inner, depth + 1);
        else if (syscall(SYS_utimensat, folder, name, times, AT_SYMLINK_NOFOLLOW) < 0)
            error = errno == ENOSPC || errno == EDQUOT ? errno : 0;
    }
    return error;
}

int tree_copy_up(int folder)
{
    return copy_up(folder, 0);
}

static int merge(int from, int to, int depth);

static int merge_entry(int from, int to, const char *name, int depth)
{
    if (syscall(SYS_renameat2, from, name, to, name, RENAME_NOREPLACE) == 0 || errno == ENOENT)
        return 0;
    int refusal = errno;
    TREE_FD int folder = tree_open(from, name);
    if (folder < 0)
        return refusal == EEXIST || errno == ENOENT ? 0 : refusal;
    if (depth == MAX_DEPTH || !tree_same_mount(folder, to, "."))
        return EXDEV;
    TREE_FD int twin = refusal == EEXIST ? tree_open(to, name) : tree_make_like(to, name, folder);
    int error = twin < 0 ? errno : merge(folder, twin, depth + 1);
    if (!error && syscall(SYS_unlinkat, from, name, AT_REMOVEDIR) < 0)
        error = errno == ENOTEMPTY || errno == ENOENT ? 0 : errno;
    return error;
}

static void set_mode_and_times(int folder, const struct statx *status)
{
    const struct timespec times[] = {{status->stx_atime.tv_sec, status->stx_atime.tv_nsec},
                                     {status->stx_mtime.tv_sec, status->stx_mtime.tv_nsec}};
    syscall(SYS_utimensat, folder, NULL, times, 0);
    syscall(SYS_fchmod, folder, status->stx_mode & ALLPERMS);
}

static int merge(int from, int to, int depth)
{
    struct statx status;
    if (!get_status(from, &status))
        return errno;
    /* Nothing can be moved into or out of a read-only folder. */
    syscall(SYS_fchmod, from, (status.stx_mode & ALLPERMS) | S_IRWXU);
    syscall(SYS_fchmod, to, (status.stx_mode & ALLPERMS) | S_IRWXU);
    int error = 0;
    /* A later pass finds what was made during an earlier one. */
    for (int pass = 0; !error && pass < MERGE_PASSES; pass++) {
        struct listing listing = {from};
        syscall(SYS_lseek, from, 0L, SEEK_SET);
        for (const char *name; !error && (name = next_name(&listing));)
            error = merge_entry(from, to, name, depth);
        if (!error && listing.size < 0)
            error = errno == ENOENT ? 0 : errno;
    }
    set_mode_and_times(from, &status);
    set_mode_and_times(to, &status);
    return error;
}

int tree_merge(int from, int to)
{
    return merge(from, to, 0);
}

int tree_publish(int at, const char *name, int to_at, const char *to_path, unsigned flags)
{
    struct statx status;
    TREE_FD int folder = tree_open(at, name);
    if (!get_status(folder, &status))
        return errno;
    syscall(SYS_fchmod, folder, (status.stx_mode & ALLPERMS) | S_IWUSR);
    int error = syscall(SYS_renameat2, at, name, to_at, to_path, flags) < 0 ? errno : 0;
    set_mode_and_times(folder, &status);
    return error;
}
