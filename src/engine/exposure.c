#include "engine/exposure.h"

#include "base/text.h"

#include <fnmatch.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

const char *const exposure_secret_files[] = {"*/.git/config", "*/.git/modules/*/config",
                                             "*/.git/config.worktree", "*/.git/*/config.worktree",
                                             NULL};

void exposure_hidden_folders(const struct paths *paths, struct strv *folders)
{
    STRV_ADD(folders, paths->config, paths->data, paths->state, paths->cache, paths->run);
}

/* By identity, since a bind mount gives a folder a second name. */
static bool lies_in(const char *path, const char *folder)
{
    struct stat wanted, status;
    if (stat(folder, &wanted) < 0)
        return false;
    AUTO_FREE char *above = mem_strdup(path);
    for (char *end = above + strlen(above); end; end = strrchr(above, '/')) {
        *end = '\0';
        if (stat(above, &status) == 0 && status.st_dev == wanted.st_dev &&
            status.st_ino == wanted.st_ino)
            return true;
    }
    return false;
}

bool exposure_allows(const char *path, const struct strv *hidden, struct error *error)
{
    struct statfs filesystem;
    if (statfs(path, &filesystem) < 0)
        return error_errno(error, "cannot mount %s", path);
    bool barred =
        text_ends(path, "/.git") || strstr(path, "/.git/") || filesystem.f_type == PROC_SUPER_MAGIC;
    for (size_t i = 0; !barred && i < hidden->count; i++)
        barred = lies_in(path, hidden->items[i]);
    return !barred || error_set(error, NULL, "cannot mount %s, which no branch may see", path);
}

bool exposure_is_secret_file(const char *path)
{
    for (const char *const *pattern = exposure_secret_files; *pattern; pattern++)
        if (fnmatch(*pattern, path, 0) == 0)
            return true;
    return false;
}
