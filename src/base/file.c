#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void file_close(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

int file_take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

bool file_read_fd(int fd, size_t limit, struct buf *out)
{
    for (size_t total = 0; total <= limit;) {
        size_t room = CLAMP(total, 4096, 1 << 20);
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, buf_reserve(out, room), room));
        if (got <= 0)
            return got == 0;
        buf_commit(out, got);
        total += got;
    }
    errno = EFBIG;
    return false;
}

bool file_read(const char *path, size_t limit, struct buf *out, struct error *error)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || !file_read_fd(fd, limit, out))
        return error_errno(error, "cannot read %s", path);
    return true;
}

bool file_write_fd(int fd, const void *bytes, size_t length)
{
    const char *next = bytes;
    while (length) {
        ssize_t sent = write(fd, next, length);
        if (sent >= 0) {
            next += sent;
            length -= sent;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

bool file_copy_fd(int from, int to)
{
    char bytes[64 * 1024];
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(from, bytes, sizeof bytes))) > 0)
        if (!file_write_fd(to, bytes, got))
            return false;
    return got == 0;
}

bool file_poke(const char *path, const char *text, struct error *error)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write(fd, text, strlen(text)) < 0)
        return error_errno(error, "cannot write %s", path);
    return true;
}

/* The new content is in place by now, so a filesystem that cannot do this is no failure. */
void file_sync_folder_of(const char *path)
{
    AUTO_FREE char *copy = mem_strdup(path);
    AUTO_FD int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        fsync(folder);
}

int file_write_draft(const char *path, const void *bytes, size_t length, mode_t mode, char **draft)
{
    *draft = mem_printf("%s" FILE_DRAFT "XXXXXX", path);
    AUTO_FD int fd = mkostemp(*draft, O_CLOEXEC);
    if (fd >= 0 && fchmod(fd, mode) == 0 && file_write_fd(fd, bytes, length))
        return file_take(&fd);
    if (fd >= 0)
        file_drop_draft(*draft);
    return -1;
}

void file_drop_draft(const char *draft)
{
    int cause = errno;
    if (draft)
        unlink(draft);
    errno = cause;
}

bool file_replace(const char *path, const void *bytes, size_t length, mode_t mode,
                  struct error *error)
{
    AUTO_FREE char *draft = NULL;
    AUTO_FD int fd = file_write_draft(path, bytes, length, mode, &draft);
    if (fd >= 0 && fdatasync(fd) == 0 && rename(draft, path) == 0) {
        file_sync_folder_of(path);
        return true;
    }
    if (fd >= 0)
        file_drop_draft(draft);
    return error_errno(error, "cannot write %s", path);
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_make_dirs(const char *path, mode_t mode, struct error *error)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        AUTO_FREE char *part = mem_strndup(path, end - path);
        if (!file_exists(part) && mkdir(part, mode) < 0 && errno != EEXIST)
            return error_errno(error, "cannot create %s", part);
    }
    return true;
}

static bool is_dot_entry(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

bool file_list(const char *path, struct strv *names)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (!is_dot_entry(entries[i]->d_name))
            strv_add(names, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return count >= 0;
}

/*
 * Empties the folder `name` in `parent`. Past a fixed depth a subfolder is moved up into `top`
 * instead, so that no tree is deep enough to use up the stack or the descriptors.
 */
static bool empty_folder(int parent, const char *name, int top, int depth, unsigned *moved)
{
    enum { MAX_DEPTH = 64 };
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return false;
    top = depth ? top : fd;
    bool ok = true;
    for (struct dirent *entry; ok && (entry = readdir(folder));) {
        const char *child = entry->d_name;
        if (is_dot_entry(child) || unlinkat(fd, child, 0) == 0 || errno == ENOENT)
            continue;
        if (errno != EISDIR) {
            ok = false;
        } else if (depth < MAX_DEPTH) {
            ok = empty_folder(fd, child, top, depth + 1, moved) &&
                 unlinkat(fd, child, AT_REMOVEDIR) == 0;
        } else {
            do {
                AUTO_FREE char *shallow = mem_printf(".deep-%u", ++*moved);
                ok = renameat2(fd, child, top, shallow, RENAME_NOREPLACE) == 0;
            } while (!ok && errno == EEXIST);
        }
    }
    int cause = errno;
    closedir(folder);
    errno = cause;
    return ok;
}

bool file_remove_tree(const char *path, struct error *error)
{
    if (unlink(path) == 0 || errno == ENOENT)
        return true;
    unsigned moved = 0;
    for (unsigned before = 1; moved != before;) {
        before = moved;
        if (!empty_folder(AT_FDCWD, path, -1, 0, &moved))
            return error_errno(error, "cannot remove %s", path);
    }
    return rmdir(path) == 0 || error_errno(error, "cannot remove %s", path);
}

char *file_find_program(const char *name)
{
    AUTO_STRV struct strv folders = {0};
    const char *path = getenv("PATH");
    strv_split(&folders, path ? path : "/usr/bin:/bin", ":");
    STRV_ADD(&folders, "/usr/sbin", "/sbin");
    for (size_t i = 0; i < folders.count; i++) {
        char *candidate = mem_printf("%s/%s", folders.items[i], name);
        if (candidate[0] == '/' && access(candidate, X_OK) == 0)
            return candidate;
        free(candidate);
    }
    return NULL;
}

bool file_put(const char *path, const void *bytes, size_t length, mode_t mode, struct error *error)
{
    AUTO_BUF struct buf old = {0};
    if (file_read(path, length, &old, NULL) && old.length == length &&
        memcmp(buf_text(&old), bytes, length) == 0)
        return true;
    AUTO_FREE char *draft = NULL;
    AUTO_FD int fd = file_write_draft(path, bytes, length, mode, &draft);
    if (fd >= 0 && rename(draft, path) == 0)
        return true;
    if (fd >= 0)
        file_drop_draft(draft);
    return error_errno(error, "cannot write %s", path);
}

struct strv file_names(const char *path)
{
    struct strv names = {0};
    file_list(path, &names);
    return names;
}
