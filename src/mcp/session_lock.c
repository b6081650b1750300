#include "mcp/session_lock.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

int session_lock_take(const struct paths *paths, const char *session, struct error *error)
{
    AUTO_FREE char *folder = mem_printf("%s/mcp", paths->run);
    AUTO_FREE char *path = mem_printf("%s/%s", folder, session);
    if (!paths_create(paths, error) || !file_make_dirs(folder, 0700, error))
        return -1;
    AUTO_FD int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && flock(fd, LOCK_EX) == 0)
        return file_take(&fd);
    error_errno(error, "cannot lock %s", path);
    return -1;
}

bool session_lock_is_held(const struct paths *paths, const char *session)
{
    if (!session || strchr(session, '/'))
        return false;
    AUTO_FREE char *path = mem_printf("%s/mcp/%s", paths->run, session);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno != ENOENT;
    if (flock(fd, LOCK_SH | LOCK_NB) < 0)
        return true;
    unlink(path);
    return false;
}
