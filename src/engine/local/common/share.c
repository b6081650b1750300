#include "engine/local/common/share.h"

#include "base/file.h"
#include "engine/exposure.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

int share_open_path(const struct share *share, const char *path, int flags)
{
    struct open_how how = {.flags = flags | O_NOFOLLOW | O_CLOEXEC,
                           .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV};
    return (int)syscall(SYS_openat2, share->root, path, &how, sizeof how);
}

static bool is_hidden(const struct share *share, const struct stat *status)
{
    EACH (hidden, share->hidden, share->hidden_count)
        if (hidden->st_dev == status->st_dev && hidden->st_ino == status->st_ino)
            return true;
    return false;
}

bool share_stat(const struct share *share, const char *path, struct stat *status)
{
    AUTO_FD int fd = share_open_path(share, path, O_PATH);
    if (fd < 0 && errno != EXDEV && errno != ELOOP)
        return false;
    if (fd >= 0 && fstat(fd, status) == 0 && !is_hidden(share, status) &&
        (S_ISDIR(status->st_mode) || S_ISLNK(status->st_mode) ||
         (S_ISREG(status->st_mode) && !exposure_is_secret_file(path))))
        return true;
    errno = ENOENT;
    return false;
}

bool share_open(struct share *share, const char *source, const struct strv *hidden,
                struct error *error)
{
    *share = (struct share){-1};
    struct stat status;
    EACH (path, hidden->items, hidden->count)
        if (stat(*path, &status) == 0)
            ARRAY_PUSH(share->hidden, share->hidden_count) = status;
    AUTO_FREE char *real = realpath(source, NULL);
    if (!real || stat(real, &status) < 0)
        return error_errno(error, "cannot mount %s", source);
    if (!exposure_allows(real, hidden, error))
        return false;
    if (S_ISREG(status.st_mode)) {
        share->file = mem_strdup(basename(real));
        strrchr(real, '/')[1] = '\0';
    }
    share->root = open(real, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return share->root >= 0 || error_errno(error, "cannot mount %s", source);
}

void share_close(struct share *share)
{
    file_close(&share->root);
    free(share->file);
    free(share->hidden);
}
