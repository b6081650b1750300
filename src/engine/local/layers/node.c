#include "engine/local/layers/node.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#define OVERLAY_XATTR "user.overlay."

static const char *const opaque_xattrs[] = {
    [MARKS_OVERLAY] = OVERLAY_XATTR "opaque", [MARKS_STORAGE] = "user.coppice.opaque"};

int node_open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_NOATIME | O_CLOEXEC);
}

/* In storage, ours are told from a guest's by their owner, who has no id in the guest. */
bool node_is_whiteout(enum marks marks, const struct stat *status)
{
    return S_ISCHR(status->st_mode) && !status->st_rdev &&
           (marks == MARKS_OVERLAY || !status->st_uid);
}

bool node_is_opaque(enum marks marks, int folder)
{
    char value = 0;
    return fgetxattr(folder, opaque_xattrs[marks], &value, 1) == 1 && value == 'y';
}

/* Without an origin, the kernel lists the whiteouts of a folder that merges with no other. */
bool node_make_whiteout(enum marks marks, int folder, const char *name)
{
    return mknodat(folder, name, S_IFCHR, 0) == 0 &&
           (marks != MARKS_OVERLAY || fsetxattr(folder, OVERLAY_XATTR "origin", "", 0, 0) == 0);
}

bool node_make_opaque(enum marks marks, int folder)
{
    return fsetxattr(folder, opaque_xattrs[marks], "y", 1, 0) == 0;
}

/*
 * A write through a shared mapping sets ctime only if the page is clean, so the source's pages are
 * sent to the disk first. A write() sets it as it begins; the first lseek() waits for its end.
 */
static bool copy_data(const char *source, int to, const char *name, off_t size)
{
    AUTO_FD int in = open(source, O_RDONLY | O_NOATIME | O_CLOEXEC);
    AUTO_FD int out =
        in < 0 ? -1 : openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (out < 0 ||
        sync_file_range(in, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) < 0)
        return false;
    off_t at = 0;
    while (at < size && (at = lseek(in, at, SEEK_DATA)) >= 0) {
        off_t hole = lseek(in, at, SEEK_HOLE);
        ssize_t length = 1;
        for (off_t written = at; length > 0 && at < MIN(hole, size);)
            length = copy_file_range(in, &at, out, &written, MIN(hole, size) - at, 0);
        if (length < 0 || (hole < 0 && errno != ENXIO))
            return false;
        if (!length || hole < 0) /* it has shrunk */
            break;
    }
    return (at >= 0 || errno == ENXIO) && ftruncate(out, size) == 0;
}

static bool make_like(int place, const char *source, const struct stat *status, int to,
                      const char *name)
{
    if (S_ISREG(status->st_mode))
        return copy_data(source, to, name, status->st_size);
    if (S_ISDIR(status->st_mode))
        return mkdirat(to, name, S_IRWXU) == 0;
    if (!S_ISLNK(status->st_mode))
        return mknodat(to, name, status->st_mode & S_IFMT, status->st_rdev) == 0;
    char target[PATH_MAX + 1] = "";
    return readlinkat(place, "", target, PATH_MAX) >= 0 && symlinkat(target, to, name) == 0;
}

/* The kernel keeps a guest's own "user.overlay.X" as "user.overlay.overlay.X". */
static bool is_carried(enum marks marks, const char *xattr)
{
    if (text_starts(xattr, "security."))
        return text_equal(xattr, "security.capability"); /* the rest is the host's labels */
    if (marks == MARKS_STORAGE)
        return !text_equal(xattr, opaque_xattrs[marks]);
    return !text_starts(xattr, OVERLAY_XATTR) || text_starts(xattr, OVERLAY_XATTR "overlay.");
}

static bool copy_xattrs(enum marks marks, const char *source, int to, const char *name)
{
    ssize_t length = listxattr(source, NULL, 0);
    if (length <= 0)
        return !length;
    AUTO_FREE char *names = mem_alloc(XATTR_LIST_MAX);
    AUTO_FREE char *value = mem_alloc(XATTR_SIZE_MAX);
    AUTO_FREE char *target = mem_printf("/proc/self/fd/%d/%s", to, name);
    length = listxattr(source, names, XATTR_LIST_MAX);
    for (const char *xattr = names; xattr < names + length; xattr += strlen(xattr) + 1) {
        if (!is_carried(marks, xattr))
            continue;
        ssize_t size = getxattr(source, xattr, value, XATTR_SIZE_MAX);
        if (size < 0 || lsetxattr(target, xattr, value, size, 0) < 0)
            return false;
    }
    return length >= 0;
}

/* What is made in a folder with a default ACL gets that ACL, which its source may not have. */
static void drop_inherited_acls(int to, const char *name)
{
    if (fgetxattr(to, "system.posix_acl_default", NULL, 0) <= 0)
        return;
    AUTO_FREE char *target = mem_printf("/proc/self/fd/%d/%s", to, name);
    lremovexattr(target, "system.posix_acl_access");
    lremovexattr(target, "system.posix_acl_default");
}

bool node_copy(enum marks marks, int from, const char *name, int to, const char *new_name,
               struct stat *status)
{
    AUTO_FD int place = openat(from, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    AUTO_FREE char *source = mem_printf("/proc/self/fd/%d", place);
    if (place < 0 || fstat(place, status) < 0 || !make_like(place, source, status, to, new_name))
        return false;
    drop_inherited_acls(to, new_name);
    /* A change of owner clears capabilities and the set-id bits, so it comes first. */
    return fchownat(to, new_name, status->st_uid, status->st_gid, AT_SYMLINK_NOFOLLOW) == 0 &&
           copy_xattrs(marks, source, to, new_name) &&
           (S_ISLNK(status->st_mode) ||
            fchmodat(to, new_name, status->st_mode & ALLPERMS, 0) == 0) &&
           utimensat(to, new_name, (struct timespec[]){status->st_atim, status->st_mtim},
                     AT_SYMLINK_NOFOLLOW) == 0;
}

bool node_set_times(int folder, const struct stat *status)
{
    return futimens(folder, (struct timespec[]){status->st_atim, status->st_mtim}) == 0;
}
